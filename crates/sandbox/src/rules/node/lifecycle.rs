//! Commissioning, testing, releasing, rescue, and marking a machine broken or fixed.

use super::power::{boot_action, commit_and_send};
use super::{Permission, machine, save};
use crate::rules::prelude::*;
use crate::rules::settings::ERASE_ON_RELEASE;

const COMMISSIONING_SCRIPTS: &[&str] = &["none", "node", "deploy-info", "bmc-config"];
const TESTING_SCRIPTS: &[&str] = &[
    "none",
    "commissioning",
    "cpu",
    "memory",
    "storage",
    "7z",
    "badblocks",
    "fio",
    "memtester",
    "ntp",
    "smartctl-long",
    "smartctl-short",
    "smartctl-validate",
    "stress-ng-cpu-long",
    "stress-ng-cpu-short",
    "stress-ng-memory-long",
    "stress-ng-memory-short",
];

fn check_scripts(form: &mut Form, key: &str, known: &[&str]) {
    if let Some(unknown) = form.params.words(key).into_iter().find(|name| !known.contains(name)) {
        form.reject(key, not_a_choice(unknown));
    }
}

fn check_available(form: &mut Form, action: &str, node: &Node, status_allows: bool) -> Result<()> {
    let can_be_reached = !node.interfaces.is_empty() || node.power.type_name() == "ipmi";
    if !status_allows || !can_be_reached {
        let message =
            format!("{action} is not available because of the current state of the node.");
        form.reject(WHOLE_FORM, message);
    }
    form.check()
}

fn require_power_type(node: &Node) -> Result<()> {
    let message = "Unconfigured power type. Please configure the power type and try again.";
    node.power.driver.map(drop).ok_or_else(|| Error::crash(message))
}

/// Moves to `status` and boots the host for it, which overwrites the stored user data.
fn boot_into(world: &mut World, mut node: Node, status: Status, fallback: Status) -> Result<Node> {
    node.user_data = None;
    node.set_status(status);
    let action = boot_action(&node);
    commit_and_send(world, node, action, fallback)
}

pub fn check_commission(call: &Call, node: &Node) -> Result<()> {
    use Status::*;
    let mut form = Form::new(call.form);
    check_scripts(&mut form, "commissioning_scripts", COMMISSIONING_SCRIPTS);
    check_scripts(&mut form, "testing_scripts", TESTING_SCRIPTS);
    let allowed = matches!(node.status, New | Ready | Broken | FailedCommissioning);
    check_available(&mut form, "Commission", node, allowed)
}

pub fn commission(call: &mut Call) -> Result<Node> {
    let node = machine(call, Permission::Admin)?;
    check_commission(call, &node)?;
    start_commissioning(call, node)
}

pub fn start_commissioning(call: &mut Call, mut node: Node) -> Result<Node> {
    require_power_type(&node)?;
    node.log_request("User starting node commissioning", call.user, None);
    node.log(Level::Info, "Commissioning", "");
    node.commissioning = ScriptSet::pending(call.world.ids.script_sets.next());
    if call.form.filled("testing_scripts") != Some("none") {
        node.testing = ScriptSet::pending(call.world.ids.script_sets.next());
    }
    node.skip_networking = call.form.is_checked("skip_networking");
    node.skip_storage = call.form.is_checked("skip_storage");
    if !node.skip_networking {
        node.interfaces.iter_mut().for_each(|interface| interface.links.clear());
    }
    if !node.skip_storage {
        node.storage.clear();
    }
    node.owner = Some(call.user);
    let old = node.status;
    boot_into(call.world, node, Status::Commissioning, old)
}

/// With a real BMC this power-cycles the host. A machine without an owner goes to the caller.
pub fn test(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    let old = node.status;
    let mut form = Form::new(call.form);
    check_scripts(&mut form, "testing_scripts", TESTING_SCRIPTS);
    check_available(&mut form, "Test", &node, !old.is_in_progress() && old != Status::Releasing)?;
    require_power_type(&node)?;
    if old == Status::New && node.commissioning.is_none() {
        return Err(Error::bad_request(
            "Unable to start machine testing; this node has never been commissioned. \
             Please use the 'Commission' action to commission & test this machine.",
        ));
    }
    if call.form.filled("testing_scripts") == Some("none") {
        return Err(Error::field("testing_scripts", not_a_choice("none")));
    }
    node.testing = ScriptSet::pending(call.world.ids.script_sets.next());
    node.log_request("User starting node testing", call.user, None);
    node.log(Level::Info, "Testing", "");
    node.owner = node.owner.or(Some(call.user));
    boot_into(call.world, node, Status::Testing, old)
}

/// Powers the host off. The reply still shows the old status.
pub fn abort(call: &mut Call) -> Result<Node> {
    use Status::*;
    let mut node = machine(call, Permission::Edit)?;
    let old = node.status;
    let (request, event, next) = match old {
        Commissioning => ("User aborting node commissioning", "Aborted commissioning", New),
        Testing => {
            let next =
                if node.previous_status == Commissioning { Ready } else { node.previous_status };
            ("User aborting node testing", "Aborted testing", next)
        }
        Deploying => ("User aborting deployment", "Aborted deployment", Allocated),
        DiskErasing => ("User aborting disk erase", "Aborted disk erasing", FailedDiskErasing),
        _ => {
            return Err(Error::wrong_state(format!(
                "Cannot abort in current state: node {} is in state {}.",
                node.system_id,
                old.name()
            )));
        }
    };
    node.owner = node.owner.filter(|_| old != Commissioning);
    node.log_request(request, call.user, call.form.filled("comment"));
    node.log(Level::Info, event, "");
    let reply = commit_and_send(call.world, node, PowerAction::Off, old)?;
    let mut node = found(call.world.nodes.get(reply.id))?;
    match old {
        Testing => ScriptSet::end(&mut node.testing, Outcome::Aborted),
        _ => node.end_scripts(Outcome::Aborted),
    }
    node.set_status(next);
    save(call.world, node);
    Ok(reply)
}

pub fn release(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Edit)?;
    let old = node.status;
    if matches!(old, Status::Ready | Status::Releasing) {
        return Ok(node);
    }
    if !old.is_releasable() {
        let message =
            format!("Machine cannot be released in its current state ('{}').", old.name());
        return Err(Error::wrong_state(message));
    }
    let (params, comment) = (call.form, call.form.filled("comment"));
    let mut erase = params.is_checked("erase");
    erase |= call.world.settings.get(ERASE_ON_RELEASE).is_some_and(|forced| forced == true);
    if !call.world.is_3_4() {
        let mut form = Form::new(params);
        check_scripts(&mut form, "scripts", &["wipe-disks"]);
        form.check()?;
        erase |= params.is_checked("secure_erase") || params.is_checked("quick_erase");
        erase |= params.filled("scripts").is_some();
    }
    if erase {
        node.log_request("User erasing disk", call.user, comment);
        return boot_into(call.world, node, Status::DiskErasing, Status::FailedDiskErasing);
    }
    node.log_request("User releasing node", call.user, comment);
    begin_release(call.world, &mut node);
    power_off_released(call.world, node, old)
}

/// Clears the deployment. The release ends here unless MAAS has to see the host go off first.
pub fn begin_release(world: &mut World, node: &mut Node) {
    node.set_status(Status::Releasing);
    node.agent_name.clear();
    (node.os, node.boots_from_disk, node.hardware_sync) = (Os::default(), false, false);
    if world.is_3_4() {
        node.installation = None;
        node.ephemeral = node.storage.disks.is_empty();
    }
    node.storage.undo_allocation();
    node.log(Level::Info, "Releasing", "");
    super::remove_children(world, node.id);
    if node.power.state == PowerState::Off || !node.power.has_bmc() {
        finish_release(node);
    }
}

pub fn finish_release(node: &mut Node) {
    node.release_interfaces();
    node.annotations.clear();
    let commissioned = node.commissioning.is_some_and(|set| set.outcome == Outcome::Passed);
    node.set_status(if commissioned { Status::Ready } else { Status::New });
    node.log(Level::Info, "Released", "");
}

/// MAAS trusts a stored `off`, and then leaves the BMC alone.
fn power_off_released(world: &mut World, node: Node, fallback: Status) -> Result<Node> {
    match node.power.state {
        PowerState::Off => Ok(save(world, node)),
        _ => commit_and_send(world, node, PowerAction::Off, fallback),
    }
}

/// From a status that can be released, this is a release without the wipe.
pub fn mark_broken(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Edit)?;
    if node.owner != Some(call.user) {
        return Err(Error::forbidden(""));
    }
    let comment = call.form.filled("comment").or(call.form.filled("error_description"));
    node.log_request("User marking node broken", call.user, comment);
    node.error_description = comment.unwrap_or_default().into();
    let old = node.status;
    if old.is_releasable() {
        begin_release(call.world, &mut node);
    }
    node.set_status(Status::Broken);
    node.owner = node.owner.filter(|_| !call.world.is_3_4());
    if !old.is_releasable() {
        return Ok(save(call.world, node));
    }
    // The steps in between leave no trace here, so a second call makes this Broken.
    node.previous_status = old;
    power_off_released(call.world, node, old)
}

pub fn mark_fixed(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    if node.status != Status::Broken {
        return Err(Error::wrong_state("Can't mark a non-broken node as 'Ready'."));
    }
    node.log_request("User marking node fixed", call.user, call.form.filled("comment"));
    let was_deployed = node.previous_status == Status::Deployed;
    node.set_status(if was_deployed { Status::Deployed } else { Status::Ready });
    (node.os, node.installation) = (Os::default(), None);
    node.error_description.clear();
    Ok(save(call.world, node))
}

pub fn override_failed_testing(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    if node.status != Status::FailedTesting {
        let message = "Unable to override node status. Node is not in 'Failed testing' status.";
        return Err(Error::wrong_state(message));
    }
    node.set_status(if node.os.osystem.is_empty() { Status::Ready } else { Status::Deployed });
    node.error_description.clear();
    Ok(save(call.world, node))
}

fn invalid_transition(from: Status, to: Status) -> Error {
    Error::wrong_state(format!("Invalid transition: {} -> {}.", from.name(), to.name()))
}

pub fn enter_rescue(call: &mut Call) -> Result<Node> {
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

pub fn exit_rescue(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    let (old, next) = (node.status, node.previous_status);
    if !old.is_detour() || old == Status::Testing {
        return Err(invalid_transition(old, Status::ExitingRescueMode));
    }
    node.log_request("User stopping rescue mode", call.user, None);
    node.set_status(next);
    node.owner = node.owner.filter(|_| next == Status::Deployed);
    let action = if next == Status::Deployed { PowerAction::Cycle } else { PowerAction::Off };
    commit_and_send(call.world, node, action, old)
}
