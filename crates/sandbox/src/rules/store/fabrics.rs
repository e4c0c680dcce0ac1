//! Adding and removing a fabric together with its VLANs.

use crate::rules::prelude::*;

/// Stores a fabric with its untagged VLAN.
pub fn add(world: &mut World, id: Id, name: String, class_type: Option<String>) -> Fabric {
    let default_vlan = world.vlans.next_id();
    world.vlans.put(Vlan { id: default_vlan, fabric: id, mtu: DEFAULT_MTU, ..Vlan::default() });
    world.fabrics.put(Fabric { id, name, class_type, default_vlan })
}

/// MAAS deletes a fabric without subnets when the last interface moves off it.
pub fn remove_if_abandoned(world: &mut World, vacated_vlan: Id) {
    let Some(fabric) = world.vlans.get(vacated_vlan).map(|vlan| vlan.fabric) else { return };
    if subnets(world, fabric).next().is_none() && interfaces(world, fabric).next().is_none() {
        remove(world, fabric);
    }
}

pub fn remove(world: &mut World, fabric: Id) {
    for vlan in world.vlans.select(|vlan| vlan.fabric == fabric) {
        remove_vlan(world, vlan.id);
    }
    world.fabrics.remove(fabric);
}

pub fn subnets(world: &World, fabric: Id) -> impl Iterator<Item = &Subnet> {
    world.vlans.with(Key::Parent(fabric)).flat_map(|vlan| world.subnets.with(Key::Vlan(vlan.id)))
}

/// Descriptions of the interfaces on the fabric.
pub fn interfaces(world: &World, fabric: Id) -> impl Iterator<Item = String> {
    world.vlans.with(Key::Parent(fabric)).flat_map(|vlan| {
        world.nodes.with(Key::Vlan(vlan.id)).flat_map(|node| {
            let on_vlan = node.interfaces.iter().filter(|i| i.vlan == Some(vlan.id));
            on_vlan.map(|interface| node.describe_interface(interface))
        })
    })
}

pub fn remove_vlan(world: &mut World, id: Id) {
    world.vlans.update_where(|vlan| vlan.relay == Some(id), |vlan| vlan.relay = None);
    world.vlans.remove(id);
}
