//! Entering and leaving rescue mode.

use super::power::{boot_into, commit_and_send, require_power_type};
use crate::rules::access::{Permission, machine};
use crate::rules::prelude::*;

fn invalid_transition(from: Status, to: Status) -> Error {
    Error::wrong_state(format!("Invalid transition: {} -> {}.", from.name(), to.name()))
}

pub fn enter(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    require_power_type(&node)?;
    let old = node.status;
    if old.is_in_progress() || matches!(old, Status::Releasing | Status::RescueMode) {
        return Err(invalid_transition(old, Status::EnteringRescueMode));
    }
    node.log_request("User starting rescue mode", call.user, None);
    node.owner = Some(call.user);
    boot_into(call.world, node, Status::EnteringRescueMode, old)
}

pub fn exit(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    let (old, next) = (node.status, node.previous_status);
    if !old.is_testing_or_rescue() || old == Status::Testing {
        return Err(invalid_transition(old, Status::ExitingRescueMode));
    }
    node.log_request("User stopping rescue mode", call.user, None);
    node.set_status(next);
    node.owner = node.owner.filter(|_| next == Status::Deployed);
    let action = if next == Status::Deployed { PowerAction::Cycle } else { PowerAction::Off };
    commit_and_send(call.world, node, action, old)
}
