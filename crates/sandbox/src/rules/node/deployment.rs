//! Starting a deployment.

use super::{allocation, os, power, vms};
use crate::rules::access::{Permission, machine};
use crate::rules::images;
use crate::rules::network::free_space;
use crate::rules::prelude::*;

/// Deploys a machine. One that is Ready is allocated first, and a refusal undoes that allocation.
pub fn deploy(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Edit)?;
    let params = call.form;
    node.vm_host_types = vms::hosts::asked_for(call, &node)?;
    if node.status == Status::Ready {
        allocation::acquire(call, &mut node);
    }
    if node.status != Status::Allocated {
        let message =
            format!("Can't deploy a machine that is in the '{}' state", node.status.name());
        return Err(Error::wrong_state(message));
    }
    os::choose(call.world, params, &mut node)?;
    node.ephemeral = params.flag("ephemeral_deploy", false)? || node.storage.disks.is_empty();
    node.hardware_sync = params.flag("enable_hw_sync", false)?;
    start(call, node)
}

/// Starts the deployment of an Allocated machine.
pub fn start(call: &mut Call, mut node: Node) -> Result<Node> {
    check_network(&node)?;
    check_storage(&node)?;
    images::require_deployable(call.world, &node)?;
    if !node.vm_host_types.is_empty() {
        vms::bridges::add(&mut call.world.ids, &mut node);
    }
    node.user_data = call.form.raw("user_data").map(Into::into);
    node.log_request("User starting deployment", call.user, call.form.filled("comment"));
    node.set_status(Status::Deploying);
    node.log(Level::Info, "Deploying", "");
    if !node.ephemeral {
        node.installation = ScriptSet::pending(call.world.ids.script_sets.next());
    }
    // MAAS claims the AUTO addresses after it has taken its copy for the reply.
    let reply = node.clone();
    if claim_addresses(call.world, &mut node).is_err() {
        let id = &node.system_id;
        let message = format!("{id}: Unable to allocate static IP due to address exhaustion.");
        return Err(Error::unavailable(message));
    }
    let action = power::boot_action(&node);
    power::commit_and_send(call.world, node, action, Status::Allocated).map(|_| reply)
}

/// A machine that runs from memory is checked again at each power-on. On 3.4 every machine without
/// disks counts as one.
pub fn check_restart(world: &World, node: &Node) -> Result<()> {
    if !(node.ephemeral || world.is_3_4() && node.storage.disks.is_empty()) {
        return Ok(());
    }
    if world.is_3_4() && node.os.distro_series.is_empty() {
        return Err(Error::bad_request(
            "Ephemeral deployments only supported on Ubuntu Bionic 18.04+",
        ));
    }
    check_network(node)
}

fn check_network(node: &Node) -> Result<()> {
    if node.links().any(|link| link.mode != LinkMode::LinkUp && link.subnet.is_some()) {
        return Ok(());
    }
    Err(Error::field("network", "Node must be configured to use a network"))
}

fn check_storage(node: &Node) -> Result<()> {
    let storage = &node.storage;
    let is_cached = |path: &str| {
        let is_there = |it: &Filesystem| it.mount_point.as_deref() == Some(path);
        let (volume, ..) = storage.volumes().find(|(.., it)| it.is_some_and(is_there))?;
        Some(storage.is_on_bcache(volume))
    };
    let complaint = match is_cached("/") {
        _ if node.ephemeral => return Ok(()),
        None => "Mount the root '/' filesystem to be able to deploy this node.",
        Some(true) if is_cached("/boot") != Some(false) => {
            "This node cannot be deployed because it cannot boot from a bcache volume. Mount /boot \
             on a non-bcache device to be able to deploy this node."
        }
        Some(_) => return Ok(()),
    };
    Err(Error::field("storage", complaint))
}

fn claim_addresses(world: &World, node: &mut Node) -> Result<()> {
    let mut claimed = Vec::new();
    for Interface { mac, links, .. } in &mut node.interfaces {
        for link in links.iter_mut().filter(|link| link.mode == LinkMode::Auto && link.ip.is_none())
        {
            let Some(subnet) = link.subnet.and_then(|id| world.subnets.get(id)) else { continue };
            let reserved =
                world.reserved_ips.iter().find(|r| r.mac == *mac && r.subnet == subnet.id);
            let ip = match reserved.filter(|reserved| !claimed.contains(&reserved.ip)) {
                Some(reserved) => reserved.ip,
                None => free_space::next_address(world, subnet, &claimed)?,
            };
            link.ip = Some(ip);
            claimed.push(ip);
        }
    }
    Ok(())
}
