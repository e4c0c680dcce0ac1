//! Whether the plan that is being made takes a host out of service, which makes most warnings about
//! it moot. Only warnings go by this. The apply judges the machine as it then is.

use plugin::Fate;

use crate::prelude::*;

/// Whether the plan so far releases the machine for good, or deletes it.
pub fn is_going(cx: &Context, system_id: &SystemId) -> bool {
    let objects = [things::instance(system_id), things::machine(system_id)];
    objects.iter().any(|object| cx.fate(object) == Some(Fate::Deleted))
}

/// Whether the plan may well release the machine before it changes this resource.
///
/// An instance that depends on the resource is planned after it, and released before its change. The
/// sign of one is that the resource exists already, on a machine that our user has deployed.
pub async fn may_be_released(cx: &Context, machine: &api::Machine) -> Result<bool> {
    let system_id = &machine.system_id;
    if is_going(cx, system_id) {
        return Ok(true);
    }
    let is_possible = !cx.plans_create() && cx.fate(&things::instance(system_id)).is_none();
    Ok(match machine.owner.as_deref().filter(|_| is_possible) {
        Some(owner) => owner == cx.capabilities().username().await?,
        None => false,
    })
}

pub async fn is_anothers(cx: &Context, machine: &api::Machine) -> Result<bool> {
    Ok(match machine.owner.as_deref() {
        Some(owner) => owner != cx.capabilities().username().await?,
        None => false,
    })
}

/// Whether no instance releases the machine in this plan. In doubt, one does.
pub async fn stays_in_use(cx: &Context, machine: &api::Machine) -> Result<bool> {
    let fate = || cx.fate(&things::instance(&machine.system_id));
    if fate().is_none() && !is_anothers(cx, machine).await? {
        // With `for_each`, an instance is planned only after its machine, so no wait would find it.
        if cx.allocations().is_by_instance(machine).await? || cx.is_crowded() {
            return Ok(fate() == Some(Fate::Kept));
        }
        cx.turns_out(|| fate().is_some()).await;
    }
    Ok(fate() != Some(Fate::Deleted))
}
