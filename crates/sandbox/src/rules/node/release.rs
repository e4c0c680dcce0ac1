//! Releasing a machine, and marking it broken or fixed. Marking it broken can release it too.

use serde_json::Value;

use super::power::{boot_into, commit_and_send};
use super::scripts::check_scripts;
use super::vms;
use crate::rules::access::{Permission, machine};
use crate::rules::prelude::*;
use crate::rules::settings::{ERASE_ON_RELEASE, QUICK_ERASE, SECURE_ERASE, is_on};
use crate::rules::store::nodes::{self, save};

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
    if !call.world.is_3_4() {
        let mut form = Form::new(params);
        check_scripts(&mut form, call.world, "scripts", &RELEASE);
        form.check()?;
    }
    vms::hosts::evict(call.world, &node, params.is_checked("force"))?;
    node.host.erase = erase(call);
    if !call.world.is_3_4() && is_on(call.world, ERASE_ON_RELEASE) && asks_for_scripts(params) {
        // MAAS counts the site's erase as a second script, and only a lone one as Disk erasing.
        node.log_request("User releasing node", call.user, comment);
        return boot_into(call.world, node, Status::Releasing, Status::FailedReleasing);
    }
    if node.host.erase.is_some() {
        node.log_request("User erasing disk", call.user, comment);
        return boot_into(call.world, node, Status::DiskErasing, Status::FailedDiskErasing);
    }
    node.log_request("User releasing node", call.user, comment);
    begin(call.world, &mut node);
    power_off_released(call.world, node, old)
}

/// Gives the system ids of those that were not Ready already. It takes no option but a comment.
pub fn release_many(call: &mut Call) -> Result<Value> {
    let ids: std::collections::BTreeSet<_> = call.form.all("machines").into_iter().collect();
    let nodes: Vec<_> = ids.iter().filter_map(|id| call.world.node(id)).collect();
    let unknown =
        Vec::from_iter(ids.iter().copied().filter(|id| call.world.node(id).is_none())).join(", ");
    if !unknown.is_empty() {
        return Err(Error::bad_request(format!("Unknown machine(s): {unknown}.")));
    }
    let denied = nodes.iter().filter(|node| !Permission::Edit.allows(call.user, node));
    let denied = Vec::from_iter(denied.map(|node| &*node.system_id)).join(", ");
    if !denied.is_empty() {
        return Err(Error::forbidden(format!(
            "You don't have the required permission to release the following machine(s): {denied}."
        )));
    }
    let (able, unable): (Vec<&Node>, Vec<&Node>) = nodes
        .into_iter()
        .filter(|node| node.status != Status::Ready)
        .partition(|node| node.status.is_releasable());
    if !unable.is_empty() {
        let unable = Vec::from_iter(
            unable.iter().map(|it| format!("{} ('{}')", it.system_id, it.status.name())),
        )
        .join(", ");
        return Err(Error::wrong_state(format!(
            "Machine(s) cannot be released in their current state: {unable}."
        )));
    }
    let released: Vec<_> = able.iter().map(|node| node.system_id.clone()).collect();
    let form = Params(call.form.0.iter().filter(|(key, _)| key == "comment").cloned().collect());
    for args in released.chunks(1) {
        release(&mut Call { args, ..Call::internal(call.world, call.user, &form) })?;
    }
    Ok(released.into())
}

/// How the disks are erased, if they are.
fn erase(call: &Call) -> Option<Erase> {
    let (world, params) = (&*call.world, call.form);
    let site = Erase { secure: is_on(world, SECURE_ERASE), quick: is_on(world, QUICK_ERASE) };
    let (secure, quick) = (params.is_checked("secure_erase"), params.is_checked("quick_erase"));
    let is_forced = is_on(world, ERASE_ON_RELEASE);
    if world.is_3_4() {
        // The site's settings fill in what the request leaves out.
        let secure = params.filled("secure_erase").map_or(site.secure, |_| secure);
        let quick = params.filled("quick_erase").map_or(site.quick, |_| quick);
        return (is_forced || params.is_checked("erase")).then_some(Erase { secure, quick });
    }
    // Later versions use the site's settings only when the site forces an erase, and then ignore
    // the request's.
    if is_forced {
        return Some(site);
    }
    asks_for_scripts(params).then_some(Erase { secure, quick })
}

fn asks_for_scripts(params: &Params) -> bool {
    let erases = ["erase", "secure_erase", "quick_erase"].iter().any(|it| params.is_checked(it));
    erases || params.filled("scripts").is_some()
}

/// Clears the deployment. The release ends here unless MAAS has to see the host go off first.
pub fn begin(world: &mut World, node: &mut Node) {
    node.set_status(Status::Releasing);
    node.agent_name.clear();
    node.vm_host_types.clear();
    (node.os, node.boots_from_disk, node.hardware_sync) = (Os::default(), false, false);
    node.last_sync = None;
    if world.is_3_4() {
        node.installation = None;
        node.ephemeral = node.storage.disks.is_empty();
    }
    node.storage.undo_allocation();
    node.log(Level::Info, "Releasing", "");
    nodes::remove_children(world, node.id);
    if node.power.state == PowerState::Off || !node.power.has_bmc() || node.is_dpu {
        finish(node);
    }
}

pub fn finish(node: &mut Node) {
    node.release_interfaces();
    node.annotations.clear();
    node.vm.iter_mut().for_each(|vm| vm.is_released = true);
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
        begin(call.world, &mut node);
    }
    node.set_status(Status::Broken);
    node.owner = node.owner.filter(|_| !call.world.is_3_4());
    if !old.is_releasable() {
        return Ok(save(call.world, node));
    }
    // MAAS records the status from before the call, not Releasing. After a second call, the
    // previous status is therefore Broken.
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
