//! Interfaces and links.

use serde_json::Value;

use super::{Render, merge, nested, uri};
use crate::model::*;
use crate::rules::node::interfaces::{InterfaceOf, InterfacesOf};

impl Render for InterfaceOf {
    fn render(&self, world: &World) -> Value {
        self.0.interface(self.1).map(|interface| of_node(world, &self.0, interface)).into()
    }
}

impl Render for InterfacesOf {
    fn render(&self, world: &World) -> Value {
        all(world, &self.0).into()
    }
}

pub fn all(world: &World, node: &Node) -> Vec<Value> {
    node.interfaces.iter().map(|interface| of_node(world, node, interface)).collect()
}

/// The fields that even an interface without a node has.
pub fn basics(world: &World, interface: &Interface) -> Value {
    let mut params = interface.options.clone();
    params.extend(interface.mtu.map(|mtu| ("mtu".into(), mtu.into())));
    object! {
        "id": interface.id,
        "type": interface.kind.name(),
        "name": &*interface.name,
        "mac_address": &*interface.mac,
        "vlan": nested(world, &world.vlans, interface.vlan),
        "tags": &*interface.tags,
        "params": params,
        "enabled": !interface.disabled,
        "link_connected": interface.link_connected,
        "link_speed": interface.link_speed,
        "interface_speed": interface.interface_speed,
        "parents": Vec::<Value>::new(),
        "children": Vec::<Value>::new(),
        "numa_node": Value::Null,
        "vendor": interface.card.map(|card| card.vendor),
        "product": interface.card.map(|card| card.product),
        "firmware_version": Value::Null,
        "sriov_max_vf": interface.card.map_or(0, |card| card.sriov_max_vf),
    }
}

pub fn of_node(world: &World, node: &Node, interface: &Interface) -> Value {
    let parents = interface.parents.iter().filter_map(|id| node.interface(*id));
    let has_numa_node = interface.kind == InterfaceKind::Physical && node.kind != NodeKind::Device;
    let more = object! {
        "system_id": &*node.system_id,
        "parents": sorted_names(parents),
        "children": sorted_names(node.children(interface.id)),
        "links": interface.links.iter().map(|link| link.render(world)).collect::<Value>(),
        "effective_mtu": effective_mtu(world, node, interface),
        "numa_node": has_numa_node.then_some(0),
        "discovered": Value::Null,
        "resource_uri": uri(&format!("nodes/{}/interfaces", node.system_id), interface.id),
    };
    merge(basics(world, interface), more)
}

fn sorted_names<'a>(interfaces: impl Iterator<Item = &'a Interface>) -> Vec<&'a str> {
    let mut names: Vec<&str> = interfaces.map(|interface| &*interface.name).collect();
    names.sort_unstable();
    names
}

/// Its own MTU or else its VLAN's, raised to that of its children.
fn effective_mtu(world: &World, node: &Node, interface: &Interface) -> u32 {
    let own = interface.mtu.or_else(|| Some(world.vlans.get(interface.vlan?)?.mtu));
    let children = node.children(interface.id).map(|child| effective_mtu(world, node, child));
    children.fold(own.unwrap_or(DEFAULT_MTU), u32::max)
}

impl Render for Link {
    fn render(&self, world: &World) -> Value {
        let mut link = object! {"id": self.id, "mode": self.mode.name()};
        if let Some(ip) = self.ip {
            link = merge(link, object! {"ip_address": ip.to_string()});
        }
        if self.subnet.is_some() {
            link = merge(link, object! {"subnet": nested(world, &world.subnets, self.subnet)});
        }
        link
    }
}
