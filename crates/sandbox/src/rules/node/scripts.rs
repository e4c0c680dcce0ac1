//! Commissioning and testing, which boot a machine to run scripts, and aborting what one is doing.

use super::power::{boot_into, commit_and_send, require_power_type};
use crate::rules::access::{Permission, machine};
use crate::rules::prelude::*;
use crate::rules::store::nodes::save;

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

pub fn check_scripts(form: &mut Form, key: &str, known: &[&str]) {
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
