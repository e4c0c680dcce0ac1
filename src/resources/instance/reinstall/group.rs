//! Keeps MAAS's list of a group's members as the instances have it.

use fleet::allocations::AllocatedMachine;
use fleet::reinstalls::Departure;

use super::super::Instance;
use super::newcomers;
use super::params::{ReinstallParams, group};
use crate::prelude::*;

/// In private state: MAAS may have files about this instance, although its state has no block.
const HAS_FILES: &str = "reinstall_files";

pub fn note_files(cx: &Context) {
    cx.remember(HAS_FILES, true);
}

fn may_have_files(cx: &Context, instance: &Instance) -> bool {
    instance.reinstall.is_some() || cx.recall(HAS_FILES) == Some(true)
}

/// To the engine, taking an argument away is no change. Here it takes the machine out of its group.
pub fn plan_group(plan: &mut Plan<Instance>, prior: &Instance) {
    let blocks = plan.config.blocks(Instance::REINSTALL);
    if group(prior).is_some() && !blocks.iter().any(|it| it.is_set(ReinstallParams::GROUP)) {
        plan.resend(Instance::REINSTALL);
    }
}

/// Plans an update if MAAS has the machine in another group than the state has.
pub async fn check(cx: &Context, prior: &Instance, allocated: &AllocatedMachine) -> Result<()> {
    let (id, agent_name) = (&allocated.machine.system_id, allocated.agent_name.as_ref());
    if may_have_files(cx, prior) && !cx.reinstalls().is_in(id, agent_name, group(prior)).await? {
        note_files(cx);
        cx.set_pending("MAAS's list of the members of its group is out of date.");
    }
    Ok(())
}

pub async fn join_group(cx: &Context, want: &Instance, allocated: &AllocatedMachine) -> Result<()> {
    if group(want).is_none() && cx.recall(HAS_FILES) != Some(true) {
        return Ok(());
    }
    note_files(cx);
    let (id, agent_name) = (&allocated.machine.system_id, allocated.agent_name.as_ref());
    cx.reinstalls().put_in(id, agent_name, group(want)).await.at(Instance::REINSTALL)?;
    newcomers::forget(cx, id);
    Ok(())
}

/// For a destroy, which the rest of the group then waits for.
pub fn depart(cx: &Context, prior: &Instance) -> Result<Option<Departure>> {
    let id = prior.id.get()?;
    Ok(group(prior).map(|group| cx.reinstalls().depart(&id, group)))
}

/// For a machine that has been given back. `fleet` gives the time limit.
pub async fn leave_group(
    cx: &Context,
    fleet: &Fleet,
    allocated: &AllocatedMachine,
) -> fleet::Result<()> {
    if cx.recall(HAS_FILES) != Some(true) {
        return Ok(());
    }
    fleet.reinstalls().forget(&allocated.machine.system_id, allocated.agent_name.as_ref()).await
}

/// For an instance that is leaving the state.
pub async fn forget(cx: &Context, prior: &Instance) -> Result<()> {
    newcomers::forget(cx, &prior.id.get()?);
    if may_have_files(cx, prior) {
        cx.reinstalls().forget(&prior.id.get()?, prior.agent_name.known()).await?;
    }
    Ok(())
}
