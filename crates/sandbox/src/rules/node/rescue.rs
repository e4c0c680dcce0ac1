//! Entering and leaving rescue mode.

use super::power::{boot_into, commit_and_send, require_power_type};
use crate::rules::access::{Permission, machine};
use crate::rules::prelude::*;
use crate::rules::store::nodes::save;

fn invalid_transition(from: Status, to: Status) -> Error {
    Error::wrong_state(format!("Invalid transition: {} -> {}.", from.name(), to.name()))
}

pub fn enter(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    require_power_type(&node)?;
    let old = node.status;
    let is_busy = old.is_in_progress() && old != Status::EnteringRescueMode;
    if is_busy || matches!(old, Status::Releasing | Status::FailedReleasing | Status::RescueMode) {
        return Err(invalid_transition(old, Status::EnteringRescueMode));
    }
    node.log_request("User starting rescue mode", call.user, None);
    node.log(Level::Info, "Entering rescue mode", "");
    node.owner = Some(call.user);
    boot_into(call.world, node, Status::EnteringRescueMode, old)
}

/// The reply shows Exiting rescue mode, which ends when MAAS next learns the power state.
pub fn exit(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    let (old, next) = (node.status, node.previous_status);
    if !old.is_testing_or_rescue() || old == Status::Testing {
        return Err(invalid_transition(old, Status::ExitingRescueMode));
    }
    node.log_request("User stopping rescue mode", call.user, None);
    node.set_status(Status::ExitingRescueMode);
    let reply = match next {
        Status::Deployed => commit_and_send(call.world, node, PowerAction::Cycle, old)?,
        Status::Ready | Status::Broken => commit_and_send(call.world, node, PowerAction::Off, old)?,
        // MAAS sends nothing, and yet expects the host to be off.
        _ => save(call.world, node),
    };
    let mut node = found(call.world.nodes.get(reply.id))?;
    if node.power.has_bmc() && node.host.on != (next == Status::Deployed) {
        node.set_status(Status::FailedExitingRescueMode);
        node.log(Level::Info, "Failed exiting rescue mode", "");
    } else {
        node.set_status(next);
        node.owner = node.owner.filter(|_| next == Status::Deployed);
        node.log(Level::Info, "Exited rescue mode", "");
    }
    save(call.world, node);
    Ok(reply)
}
