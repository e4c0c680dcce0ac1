//! Commissioning and testing, which boot a machine to run scripts, and aborting what one is doing.

use serde_json::{Value, json};

use super::power::{boot_into, commit_and_send, require_power_type};
use crate::rules::access::{self, Permission, machine};
use crate::rules::images;
use crate::rules::prelude::*;
use crate::rules::site::scripts::is_called;
use crate::rules::store::nodes::save;

/// The tests that a request names, by their names or their tags.
fn chosen_tests(call: &Call) -> Vec<Script> {
    let mut words = call.form.words("testing_scripts");
    if words.is_empty() {
        words.push("commissioning");
    }
    call.world.scripts.select(|script| {
        *script.kind == TESTING && words.iter().any(|word| is_called(script, word))
    })
}

/// The machine's last test run. Where that failed, its first test did.
pub fn test_results(call: &mut Call) -> Result<Value> {
    let node = access::find(call, None, Permission::View)?;
    let missing = || Error::bad_request("No current testing script set exists for this node.");
    let set = node.testing.ok_or_else(missing)?;
    let result = |(index, name): (usize, &String)| {
        let (status, status_name) = match set.outcome {
            Outcome::Pending => (0, "Pending"),
            Outcome::Failed if index == 0 => (3, "Failed"),
            Outcome::Passed | Outcome::Failed => (2, "Passed"),
            Outcome::Aborted => (5, "Aborted"),
        };
        json!({"name": name, "status": status, "status_name": status_name})
    };
    let results = Vec::from_iter(node.tests.iter().enumerate().map(result));
    Ok(
        json!({"id": set.id, "system_id": node.system_id, "type_name": "Testing", "results": results}),
    )
}

/// Each word must name a script of this kind, or be a tag of one.
pub fn check_scripts(form: &mut Form, world: &World, key: &str, kind: &Choice) {
    let is_known = |word: &str| {
        (word == "none" && *kind != RELEASE)
            || world.scripts.iter().any(|script| script.kind == kind && is_called(script, word))
    };
    if let Some(unknown) = form.params.words(key).into_iter().find(|word| !is_known(word)) {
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
    check_scripts(&mut form, call.world, "commissioning_scripts", &COMMISSIONING);
    check_scripts(&mut form, call.world, "testing_scripts", &TESTING);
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
    images::require_ephemeral(call.world, &node)?;
    node.log_request("User starting node commissioning", call.user, None);
    node.log(Level::Info, "Commissioning", "");
    node.commissioning = ScriptSet::pending(call.world.ids.script_sets.next());
    if call.form.filled("testing_scripts") != Some("none") {
        node.testing = ScriptSet::pending(call.world.ids.script_sets.next());
        node.tests = chosen_tests(call).into_iter().map(|script| script.name).collect();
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
    check_scripts(&mut form, call.world, "testing_scripts", &TESTING);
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
    if chosen_tests(call).iter().any(|script| script.destructive) {
        if old == Status::Deployed {
            let message = "Destructive tests may only be run on undeployed machines.";
            return Err(Error::field("testing_scripts", message));
        }
        if node.previous_status == Status::Deployed {
            return Err(Error::bad_request("Unable to run destructive test while deployed!"));
        }
    }
    node.tests = chosen_tests(call).into_iter().map(|script| script.name).collect();
    node.host.reboots_after_tests = node.power.state == PowerState::On;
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
    let comment = call.form.filled("comment");
    node.log_request("User overrode 'Failed testing' status", call.user, comment);
    node.set_status(if node.os.osystem.is_empty() { Status::Ready } else { Status::Deployed });
    node.error_description.clear();
    Ok(save(call.world, node))
}
