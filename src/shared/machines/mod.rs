//! What the types, data sources and actions that work on machines share.

pub mod bmc;
pub mod erase_switch;
pub mod listing;
pub mod naming;
pub mod originals;
pub mod release;
pub mod user_data;

use std::sync::Arc;

use fleet::MachineGuard;
pub use fleet::label;

use crate::prelude::*;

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

/// Says that this plan gives the machine these names, so that what refers to it by one stays on it.
pub fn announce_names(cx: &Context, system_id: &SystemId, names: [Option<String>; 2]) {
    for name in names.into_iter().flatten() {
        cx.announce_name(plugin::model::Target::of::<to::Machine>(), &name, system_id);
    }
}

/// The FQDN of `host` in the domain that is spelled so. An id does not tell, since the same plan
/// may rename its domain.
pub async fn fqdn_in(cx: &Context, host: &str, domain: &str) -> Result<Option<String>> {
    if domain.parse::<DomainId>().is_ok() {
        return Ok(None);
    }
    let known = cx.lists().named::<api::Domain>(domain).await?;
    Ok(Some(format!("{host}.{}", known.as_ref().map_or(domain, |it| &it.name))))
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
    Ok(fleet::require_unlocked(machine)?)
}

/// The plan's warning for a machine that apply will commission.
pub fn commissioning_warning(machine: &api::Machine) -> Diagnostic {
    let detail = format!(
        "Machine {} is {}. Commissioning power-cycles it, and resets its storage layout.",
        label(machine),
        machine.status
    );
    Diagnostic::warning("The machine will be commissioned", detail)
}
