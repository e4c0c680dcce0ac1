//! Finding and locking a machine, for every type that acts on one.

use std::sync::Arc;

use crate::prelude::*;
use fleet::{MachineGuard, label};

/// The machine that a reference names. It is an error if there is none.
pub async fn named(cx: &Context, machine: &Ref<to::Machine>) -> Result<Arc<api::Machine>> {
    to::Machine::find(cx, machine).await?.ok_or_else(|| machine.missing())
}

/// The machine that a plan's reference names, if it is known and exists already.
pub async fn planned_machine(
    cx: &Context,
    machine: Option<Ref<to::Machine>>,
) -> Option<Arc<api::Machine>> {
    // Apply reports a failed lookup. A plan only loses a warning by it.
    named(cx, &machine?).await.ok().filter(|machine| !cx.windows().is_left_open(machine))
}

/// Takes the machine's lock, which closes an edit window that a dead run left open.
pub async fn guard(cx: &Context, system_id: &SystemId) -> fleet::Result<MachineGuard> {
    let guard = cx.locks().take(system_id).await;
    for notice in cx.windows().take_notices(system_id) {
        cx.warn(Diagnostic::warning("An edit window left a difference", notice));
    }
    guard
}

/// Plans an update if another run has left the machine's edit window open, and says whether it has.
pub fn plan_closing(cx: &Context, machine: &api::Machine) -> bool {
    let is_open = cx.windows().is_left_open(machine);
    if is_open {
        cx.set_pending("An edit window is open on the machine, and is to be closed.");
    }
    is_open
}

pub fn require_unlocked(machine: &api::Machine) -> Result<()> {
    if !machine.locked {
        return Ok(());
    }
    let advice = format!(
        "Machine {} is locked. Unlock it in MAAS, or destroy its maas_machine_lock first.",
        label(machine)
    );
    Err(Diagnostic::error("The machine is locked", advice))
}

/// A paragraph for the error about a failed commissioning, deployment or release.
pub async fn last_events(fleet: &Fleet, machine: &api::Machine) -> String {
    const SHOWN: usize = 10;
    // A power driver's message can quote the URL that it tried. Only an administrator gets these.
    let secrets = fleet.maas().machines().power_parameters(&machine.system_id).await;
    let secrets = secrets.unwrap_or_default();
    let line = |event: &api::Event| {
        let description = secrets.redact(&event.description);
        let line = format!("\n  {}  {}: {description}", event.created, event.r#type);
        line.trim_end_matches([':', ' ']).to_owned()
    };
    match fleet.maas().events().latest(&machine.system_id, SHOWN).await {
        Ok(events) => {
            format!("MAAS's last events:{}", events.iter().rev().map(line).collect::<String>())
        }
        Err(cause) => format!("MAAS's events could not be read: {cause}."),
    }
}
