//! VM hosts and the machines that they compose. No hypervisor is contacted.

pub mod bridges;
pub mod compose;
pub mod hosts;
pub mod hypervisors;
mod networks;
mod records;

use crate::rules::prelude::*;

/// The one storage pool of every hypervisor.
pub const STORAGE_POOL: &str = "default";

pub fn machines_of(world: &World, host: Id) -> impl Iterator<Item = &Node> {
    world.nodes.with(Key::VmHost(host))
}

pub fn used(world: &World, host: &VmHost) -> Capacity {
    let guests =
        machines_of(world, host.id).filter_map(|node| world.guests.get(node.vm.as_ref()?.guest));
    guests.fold(Capacity::default(), |sum, guest| Capacity {
        cores: sum.cores.saturating_add(guest.cores),
        memory: sum.memory.saturating_add(guest.memory),
        local_storage: sum.local_storage + guest.disks.iter().sum::<u64>(),
    })
}

/// The name and type of the VM host that composed the machine, or that a test says did.
pub fn origin<'a>(world: &'a World, node: &Node) -> Option<(Id, &'a str, &'static str)> {
    match node.vm.as_ref().and_then(|vm| world.vm_hosts.get(vm.host)) {
        Some(host) => Some((host.id, &host.name, host.power.type_name())),
        None => node.host.composed.then_some((1, "vm-host", "lxd")),
    }
}
