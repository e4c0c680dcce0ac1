//! The machine by which MAAS knows a VM.

use super::STORAGE_POOL;
use crate::rules::node::{identity, scripts};
use crate::rules::prelude::*;
use crate::rules::store::nodes;

pub fn add_tag(world: &mut World, name: &str, kernel_opts: &str) {
    if world.tags.named(name).is_none() {
        let id = world.tags.next_id();
        world.tags.put(Tag {
            id,
            name: name.into(),
            kernel_opts: kernel_opts.into(),
            ..Tag::default()
        });
    }
}

/// The power setting that says which of the host's VMs a machine is.
pub fn name_setting(host: &VmHost) -> &'static str {
    if host.power.type_name() == "lxd" { "instance_name" } else { "power_id" }
}

pub fn nic(ids: &mut Sequences, name: String, vlan: Option<Id>) -> Interface {
    let id = ids.interfaces.next();
    let [_, high, middle, low] = id.to_be_bytes();
    Interface {
        vlan,
        ..Interface::physical(id, name, format!("00:16:3e:{high:02x}:{middle:02x}:{low:02x}"))
    }
}

/// A New machine with one NIC on its host's boot VLAN, not yet stored. It has the host's tags.
pub fn new(world: &mut World, host: &VmHost, guest: &Guest) -> Node {
    let mut node = nodes::new(world, NodeKind::Machine);
    node.hostname = match world.nodes.named(&guest.name) {
        None => guest.name.clone(),
        Some(_) => identity::random_hostname(world),
    };
    (node.zone, node.pool, node.tags) = (host.zone, host.pool, host.tags.clone());
    node.tags.iter().for_each(|tag| add_tag(world, tag, ""));
    (node.cpu_count, node.memory, node.uefi) = (guest.cores, guest.memory, true);
    (node.architecture, node.host.model) = ("amd64/generic".into(), Some(Model::Default));
    node.vm = Some(Vm { host: host.id, guest: guest.id, is_dynamic: false, is_released: false });
    node.power = Power { state: PowerState::Off, ..host.power.clone() };
    node.power.parameters.insert(name_setting(host).into(), guest.name.clone().into());
    node.host.bmc_reachable = Some(true);
    for (letter, size) in ('a'..='z').zip(&guest.disks) {
        let serial = format!("{STORAGE_POOL}_{}_{letter}", guest.id);
        node.storage.disks.push(Disk {
            id: world.ids.disks.next(),
            name: format!("sd{letter}"),
            size: *size,
            block_size: 512,
            model: "QEMU HARDDISK".into(),
            id_path: format!("/dev/disk/by-id/scsi-SQEMU_QEMU_HARDDISK_{serial}"),
            serial,
            ..Disk::default()
        });
    }
    let machine = host.machine.and_then(|id| world.nodes.get(id));
    let vlan = machine.and_then(|machine| machine.interfaces.first()?.vlan);
    let vlan = vlan.or(world.fabrics.get(DEFAULT_FABRIC).map(|fabric| fabric.default_vlan));
    node.interfaces.push(nic(&mut world.ids, "eth0".into(), vlan));
    node
}

pub fn commission(world: &mut World, user: User, node: Node, keep_network: bool) -> Result<Node> {
    let form = Params(vec![("skip_networking".into(), keep_network.to_string())]);
    scripts::start_commissioning(&mut Call::internal(world, user, &form), node)
}
