//! What hosts and racks report to MAAS by themselves.

use std::time::Duration;

use super::{links, models, power, release, vms};
use crate::rules::network::vlans;
use crate::rules::prelude::*;
use crate::rules::storage::layouts;
use crate::rules::store::nodes::save;

/// Hardware tests take at least a boot. So a client that starts them only to change the status, and
/// then aborts them, must never see them finish.
const SHORTEST_TEST_RUN: Duration = Duration::from_secs(60);

/// Finishes the work of every host that has been at it for `duration`.
pub fn advance(world: &mut World, duration: Duration) {
    let due = world.nodes.with(Key::Busy).filter_map(|node| {
        let (event, needed) = match node.status {
            Status::Commissioning => ("commissioned", duration),
            Status::Deploying => ("deployed", duration),
            Status::DiskErasing | Status::Releasing => ("released", duration),
            Status::EnteringRescueMode => ("rescued", duration),
            Status::Testing if node.power.has_bmc() => ("tested", duration.max(SHORTEST_TEST_RUN)),
            _ => return None,
        };
        (node.host.busy_since?.elapsed() >= needed).then(|| (node.system_id.clone(), event))
    });
    for (system_id, event) in due.collect::<Vec<_>>() {
        // The event was chosen for the status, so it cannot be refused.
        report(world, &system_id, event).ok();
    }
    world.commit();
}

pub fn report(world: &mut World, system_id: &str, event: &str) -> Result<()> {
    use Status::*;
    let machine = world.node(system_id).filter(|node| node.kind == NodeKind::Machine);
    let mut node = machine.cloned().ok_or_else(|| Error::not_found("Machine"))?;
    match (event, node.status) {
        ("leased", _) => node.host.leased = true,
        ("bmc-silent", _) => node.host.bmc_reachable = Some(false),
        ("bmc-locked", _) => node.host.bmc_password = Some("locked".into()),
        ("commissioned", Commissioning) => {
            commissioned(world, &mut node);
            pass_tests(&mut node, Ready);
        }
        ("tested", Testing) => {
            let next = match node.previous_status {
                status @ (Deployed | Allocated) => status,
                FailedCommissioning => New,
                _ => Ready,
            };
            pass_tests(&mut node, next);
            node.host.on = node.host.reboots_after_tests;
        }
        ("installing", Deploying) => node.log(Level::Info, "Installing OS", ""),
        ("configuring", Deploying) => node.log(Level::Info, "Configuring OS", ""),
        ("deployed", Deploying)
            if vms::hosts::register(world, &node, &node.vm_host_types).is_err() =>
        {
            fail(
                &mut node,
                FailedDeployment,
                "Internal error while creating VM host. (See regiond.log for details.)",
            );
        }
        ("deployed", Deploying) => {
            node.end_scripts(Outcome::Passed);
            (node.boots_from_disk, node.host.on) = (!node.ephemeral, true);
            node.last_sync = node.hardware_sync.then(std::time::SystemTime::now);
            node.set_status(Deployed);
            node.log(Level::Info, "Deployed", "");
        }
        ("released", DiskErasing | Releasing) => {
            node.host.on = false;
            release::begin(world, &mut node);
        }
        ("rescued", EnteringRescueMode) => node.set_status(RescueMode),
        ("released", Ready | New) | ("polled", _) => {}
        ("failed-commissioning", Commissioning) => {
            fail(
                &mut node,
                FailedCommissioning,
                "Commissioning failed, cloud-init reported a failure.",
            );
        }
        ("failed-testing", Commissioning | Testing) => {
            if node.status == Commissioning {
                commissioned(world, &mut node);
            }
            let test = node.tests.first().map_or("smartctl-validate", String::as_str);
            let reason = format!("Testing failed: {test} did not pass.");
            fail(&mut node, FailedTesting, &reason);
        }
        ("failed-deployment", Deploying) => {
            let reason =
                "Installation failed (refer to the installation log for more information).";
            fail(&mut node, FailedDeployment, reason);
        }
        ("failed-rescue", EnteringRescueMode) => {
            fail(&mut node, FailedEnteringRescueMode, "Failed to enter rescue mode.");
        }
        ("failed-erasing", Releasing) if node.host.erase.is_some() => {
            fail(&mut node, FailedReleasing, "Failed to release machine.")
        }
        ("failed-erasing", DiskErasing) => {
            fail(&mut node, FailedDiskErasing, "Failed to erase disks.")
        }
        (_, status) => {
            let message = format!("A machine that is {} cannot report '{event}'.", status.name());
            return Err(Error::wrong_state(message));
        }
    }
    power::observe(&mut node);
    save(world, node);
    Ok(())
}

/// The host shuts itself down after its tests.
fn pass_tests(node: &mut Node, next: Status) {
    ScriptSet::end(&mut node.testing, Outcome::Passed);
    node.host.on = false;
    node.set_status(next);
    node.log(Level::Info, next.name(), "");
}

fn fail(node: &mut Node, status: Status, reason: &str) {
    node.end_scripts(Outcome::Failed);
    if matches!(status, Status::FailedDeployment | Status::FailedDiskErasing) {
        node.error_description = reason.into();
    }
    node.log(Level::Error, "Marking node failed", reason);
    node.set_status(status);
    node.log(Level::Info, status.name(), "");
}

fn commissioned(world: &mut World, node: &mut Node) {
    ScriptSet::end(&mut node.commissioning, Outcome::Passed);
    node.error_description.clear();
    discover(world, node);
    if !std::mem::take(&mut node.skip_storage) {
        layouts::apply_default(world, node);
    }
    // A NIC that MAAS has not placed yet is found on the VLAN that the racks boot it from.
    if let Some(boot) = node.interfaces.first_mut() {
        boot.vlan =
            boot.vlan.or(world.fabrics.get(DEFAULT_FABRIC).map(|fabric| fabric.default_vlan));
    }
    if !node.skip_networking {
        links::set_initial(world, node);
    }
}

/// Makes the host another model. On a Ready machine MAAS sees it at once, as if commissioned again.
pub fn refit(world: &mut World, node: &mut Node, model: Model) -> Result<()> {
    let is_unseen = node.hardware_uuid.is_none();
    if node.kind != NodeKind::Machine || !(is_unseen || node.status == Status::Ready) {
        let message =
            "Only a machine that is Ready, or was never commissioned, can change its model.";
        return Err(Error::wrong_state(message));
    }
    node.host.model = Some(model);
    if !is_unseen {
        let boot = node.interfaces.iter().find(|nic| nic.kind == InterfaceKind::Physical);
        let bare = |nic: &Interface| Interface {
            vlan: nic.vlan,
            links: nic.links.clone(),
            ..Interface::physical(nic.id, "eth0".into(), nic.mac.clone())
        };
        node.interfaces = Vec::from_iter(boot.map(bare));
        (node.storage, node.host.macs, node.gateway_links) = Default::default();
        (node.skip_storage, node.skip_networking) = (false, false);
        discover(world, node);
        layouts::apply_default(world, node);
    }
    Ok(())
}

/// Fills in what commissioning finds. The default model is a UEFI server with 4 cores, 8 GiB and
/// two disks.
pub fn discover(world: &mut World, node: &mut Node) {
    find_parts(world, node);
    let physical = node.interfaces.iter().filter(|nic| nic.kind == InterfaceKind::Physical);
    node.host.seen_nics = physical.map(|nic| (nic.name.clone(), nic.mac.clone())).collect();
}

fn find_parts(world: &mut World, node: &mut Node) {
    if node.vm.is_none() {
        (node.cpu_count, node.memory, node.uefi) = (4, 8192, true);
    }
    node.hardware_uuid.get_or_insert_with(new_uuid);
    if node.architecture.is_empty() {
        node.architecture = "amd64/generic".into();
    }
    let model = node.host.model.unwrap_or_else(|| models::choose(&world.models, node));
    node.host.model = Some(model);
    if let Some(spec) = model.spec() {
        (node.cpu_count, node.memory) = (spec.cores, spec.memory);
        if !node.skip_networking {
            models::find_ports(&mut world.ids, node, spec);
        }
        if !node.skip_storage {
            models::find_drives(&mut world.ids, node, spec);
        }
        return;
    }
    if node.interfaces.is_empty() {
        let [_, high, middle, low] = node.id.to_be_bytes();
        let mac = format!("52:54:02:{high:02x}:{middle:02x}:{low:02x}");
        node.interfaces.push(Interface::physical(world.ids.interfaces.next(), "eth0".into(), mac));
    }
    if node.storage.disks.is_empty() {
        let disk = |name: &str| Disk {
            id: world.ids.disks.next(),
            name: name.into(),
            size: 100_000_000_000,
            block_size: 512,
            model: "SANDBOX DISK".into(),
            serial: format!("{}-{name}", node.system_id),
            id_path: format!("/dev/disk/by-id/ata-{}-{name}", node.system_id),
            tags: vec!["ssd".into()],
            ..Disk::default()
        };
        node.storage.disks = ["sda", "sdb"].map(disk).into();
    }
}

/// Gives a rack an interface on the VLAN.
pub fn rack_sees_vlan(world: &mut World, rack: &str, vlan: &str) -> Result<()> {
    let rack = vlans::find_rack(world, rack).cloned();
    let mut rack = rack.ok_or_else(|| Error::not_found("RackController"))?;
    let vlan = found(world.vlans.by_id(vlan))?;
    if let Some(first) = rack.interfaces.first()
        && !rack.interfaces.iter().any(|interface| interface.vlan == Some(vlan.id))
    {
        let id = world.ids.interfaces.next();
        let mut interface = Interface::physical(id, format!("vlan{}", vlan.id), first.mac.clone());
        interface.vlan = Some(vlan.id);
        if vlan.vid != 0 {
            (interface.kind, interface.parents) = (InterfaceKind::Vlan, vec![first.id]);
        }
        rack.interfaces.push(interface);
        save(world, rack);
    }
    Ok(())
}
