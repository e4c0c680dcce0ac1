//! Machines, their power settings and their locks.

pub mod bmc;
pub mod commissioning;
pub mod listing;
mod lock;
pub mod machine;
mod power;
pub mod switch;
pub mod tags;

use std::sync::Arc;

use crate::fleet::MachineGuard;
use crate::prelude::*;

pub fn register(registry: &mut Registry) {
    registry.resource::<machine::Machine>().resource::<power::Power>().resource::<lock::Lock>();
    registry.list::<machine::Machine>();
}

/// Names a machine in a message.
pub fn label(machine: &api::Machine) -> String {
    format!("{} ({})", machine.hostname, machine.system_id)
}

/// The machine that a reference names. It is an error if there is none.
pub async fn named(cx: &Context, machine: &Ref<to::Machine>) -> Result<Arc<api::Machine>> {
    let found = match machine.id() {
        Some(id) => cx.machine(id).await?,
        None => cx.find_machine(&machine.spelling()).await?,
    };
    found.ok_or_else(|| machine.missing())
}

/// The machine that a plan's reference names, if it is known and exists already.
pub async fn foreseen(
    cx: &Context,
    machine: Option<Ref<to::Machine>>,
) -> Option<Arc<api::Machine>> {
    // Apply reports a failed lookup. A plan only loses a warning by it.
    named(cx, &machine?).await.ok().filter(|machine| !cx.has_open_window(machine))
}

/// Takes the machine's lock, which closes an edit window that a dead run left open.
pub async fn guard(cx: &Context, system_id: &str) -> Result<MachineGuard> {
    let guard = cx.lock(system_id).await;
    for notice in cx.take_notices(system_id) {
        cx.warn(Diagnostic::warning("An edit window left a difference", notice));
    }
    Ok(guard?)
}

/// Plans an update if another run has left the machine's edit window open, and says whether it has.
fn plan_closing(cx: &Context, machine: &api::Machine) -> bool {
    let is_open = cx.has_open_window(machine);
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

/// Shows at plan time what apply would refuse, were the machine to stay as it is.
pub fn foresee(cx: &Context, verdict: Result<()>) {
    if let Err(refusal) = verdict {
        cx.warn(refusal.note("The apply fails unless that changes first."));
    }
}

/// Whether MAAS has this major and minor version, or a later one.
pub async fn is_at_least(cx: &Context, wanted: (u32, u32)) -> Result<bool> {
    let version = cx.maas().version().await?.version;
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    let mut next = || numbers.next().and_then(Result::ok).unwrap_or(0);
    Ok((next(), next()) >= wanted)
}

/// A paragraph for the error about a failed commissioning, deployment or release.
pub async fn last_events(fleet: &Fleet, machine: &api::Machine) -> String {
    const SHOWN: usize = 10;
    let line = |event: &api::Event| {
        let line = format!("\n  {}  {}: {}", event.created, event.r#type, event.description);
        line.trim_end_matches([':', ' ']).to_owned()
    };
    match fleet.maas().events().latest(&machine.system_id, SHOWN).await {
        Ok(events) => {
            format!("MAAS's last events:{}", events.iter().rev().map(line).collect::<String>())
        }
        Err(cause) => format!("MAAS's events could not be read: {cause}."),
    }
}
