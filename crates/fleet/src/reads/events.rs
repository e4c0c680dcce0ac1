//! A machine's latest events, for the message about a failure.

use maas::{Event, Machine};

use crate::Machines;

const SHOWN: usize = 10;

impl Machines<'_> {
    /// A paragraph for the error about a failed commissioning, deployment or release.
    pub async fn last_events(self, machine: &Machine) -> String {
        let maas = self.fleet.maas();
        // A power driver's message can quote the URL that it tried. Only an administrator gets these.
        let secrets =
            maas.machines().power_parameters(&machine.system_id).await.unwrap_or_default();
        let line = |event: &Event| {
            let description = secrets.redact(&event.description);
            let line = format!("\n  {}  {}: {description}", event.created, event.r#type);
            line.trim_end_matches([':', ' ']).to_owned()
        };
        match maas.events().latest(&machine.system_id, SHOWN).await {
            Ok(events) => {
                format!("MAAS's last events:{}", events.iter().rev().map(line).collect::<String>())
            }
            Err(cause) => format!("MAAS's events could not be read: {cause}."),
        }
    }
}
