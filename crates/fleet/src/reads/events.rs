//! A machine's events: for the log during a wait, and for the message about a failure.

use std::collections::HashMap;
use std::sync::Mutex;

use maas::{Event, EventId, Machine, PowerParameters, Status, SystemId};

use crate::{Machines, locked};

const SHOWN: usize = 10;

/// For each machine that has been waited for, the event up to which the log is complete.
#[derive(Default)]
pub(super) struct Logged(Mutex<HashMap<SystemId, EventId>>);

fn describe(event: &Event, secrets: &PowerParameters) -> String {
    let line = format!("{}: {}", event.r#type, secrets.redact(&event.description));
    line.trim_end_matches([':', ' ']).to_owned()
}

/// Of a machine's events, newest first, those since its present work began. MAAS logs that under
/// the name of the status.
fn since_work_began<'a>(events: &'a [&'a Event]) -> &'a [&'a Event] {
    let start =
        events.iter().position(|event| Status::from_name(&event.r#type).is_some_and(is_work));
    events.get(..=start.unwrap_or_default()).unwrap_or_default()
}

fn is_work(status: Status) -> bool {
    use Status::*;
    matches!(
        status,
        Commissioning | Testing | Deploying | Releasing | DiskErasing | EnteringRescueMode
    )
}

impl Machines<'_> {
    /// [`last_events`](Self::last_events), after the names of the tests that did not pass.
    pub async fn failed_tests_and_events(self, machine: &Machine) -> String {
        let tests = match self.fleet.maas().test_results().latest(&machine.system_id).await {
            Ok(results) => {
                let failed = results.iter().filter(|it| !it.has_passed());
                let lines = failed.map(|it| format!("\n  {}: {}", it.name, it.status_name));
                format!("These tests did not pass:{}", lines.collect::<String>())
            }
            Err(cause) => format!("The test results could not be read: {cause}."),
        };
        format!("{tests}\n\n{}", self.last_events(machine).await)
    }

    /// A paragraph for the error about a failed commissioning, deployment or release.
    pub async fn last_events(self, machine: &Machine) -> String {
        let secrets = self.bmc_secrets(&machine.system_id).await;
        let line = |event: &Event| format!("\n  {}  {}", event.created, describe(event, &secrets));
        match self.fleet.maas().events().latest(&machine.system_id, SHOWN).await {
            Ok(events) => {
                format!("MAAS's last events:{}", events.iter().rev().map(line).collect::<String>())
            }
            Err(cause) => format!("MAAS's events could not be read: {cause}."),
        }
    }

    /// The last event with its time, if MAAS gives one.
    pub(super) async fn last_event(self, system_id: &SystemId) -> Option<String> {
        let event = self.fleet.maas().events().latest(system_id, 1).await.ok()?.pop()?;
        Some(format!("\"{}\" on {}", self.show(system_id, &event).await?, event.created))
    }

    /// Logs what is new on these machines, from one request. Those that are met for the first time
    /// share another.
    pub(super) async fn log_events(self, logged: &Logged, ids: &[SystemId]) -> maas::Result<()> {
        let before = locked(&logged.0).clone();
        let (known, new): (Vec<_>, Vec<_>) =
            ids.iter().cloned().partition(|id| before.contains_key(id));
        for ids in [known, new].iter().filter(|ids| !ids.is_empty()) {
            let after = ids.iter().filter_map(|id| before.get(id)).min().copied();
            let limit = if after.is_some() { usize::MAX } else { ids.len() * SHOWN };
            let all = self.fleet.maas().events().of_several(ids, after, limit).await?;
            let newest = all.iter().map(|event| event.id).max().unwrap_or_default();
            for id in ids {
                let seen = before.get(id).copied();
                let is_new = |it: &&Event| it.node.as_ref() == Some(id) && Some(it.id) > seen;
                let own = Vec::from_iter(all.iter().filter(is_new));
                let own = if seen.is_some() { &own[..] } else { since_work_began(&own) };
                for event in own.iter().rev() {
                    let text = self.show(id, event).await.unwrap_or_else(|| event.r#type.clone());
                    tracing::info!("{} ({id}): {text}", event.hostname);
                }
                locked(&logged.0).insert(id.clone(), newest.max(seen.unwrap_or_default()));
            }
        }
        Ok(())
    }

    /// `None` if the time ran out before it was known what to mask.
    async fn show(self, system_id: &SystemId, event: &Event) -> Option<String> {
        // Only warnings and errors pass a power driver's message on.
        if event.level == "INFO" || event.description.is_empty() {
            return Some(describe(event, &PowerParameters::default()));
        }
        match self.fleet.maas().machines().power_parameters(system_id).await {
            Err(error) if error.is_timed_out() || error.is_cancelled() => None,
            secrets => Some(describe(event, &secrets.unwrap_or_default())),
        }
    }

    /// A power driver's message can quote the URL that it tried. Only an administrator gets these.
    async fn bmc_secrets(self, system_id: &SystemId) -> PowerParameters {
        self.fleet.maas().machines().power_parameters(system_id).await.unwrap_or_default()
    }
}
