//! The interface endpoints: who may change which interface, and when.

use super::interface_form;
use crate::rules::access::{self, Permission};
use crate::rules::prelude::*;
use crate::rules::store::nodes::save;

/// An interface's id, with its node, which is needed to render it.
pub struct InterfaceOf(pub Node, pub Id);

/// All interfaces of a node.
pub struct InterfacesOf(pub Node);

pub fn list(call: &mut Call) -> Result<InterfacesOf> {
    Ok(InterfacesOf(access::find(call, None, Permission::View)?.clone()))
}

pub fn read(call: &mut Call) -> Result<InterfaceOf> {
    let node = access::find(call, None, Permission::View)?;
    Ok(InterfaceOf(node.clone(), named_in_path(call, node)?.id))
}

fn named_in_path<'a>(call: &Call, node: &'a Node) -> Result<&'a Interface> {
    let text = call.arg(1);
    let found = node.interfaces.iter().find(|i| text.parse() == Ok(i.id) || text == i.name);
    found.ok_or_else(|| Error::not_found("Interface"))
}

/// A device's owner may edit its interfaces. A machine's need an admin.
fn node_for_change(call: &Call) -> Result<Node> {
    let is_device = call.world.node(call.arg(0)).is_some_and(|node| node.kind == NodeKind::Device);
    access::find(call, None, if is_device { Permission::Edit } else { Permission::Admin }).cloned()
}

fn check_status(node: &Node, operation: &str) -> Result<()> {
    use Status::*;
    match (node.kind, node.status) {
        (NodeKind::Rack, _) => {
            Err(Error::forbidden(format!("Cannot {operation} on a controller.")))
        }
        (NodeKind::Device, _) | (_, New | Ready | Allocated | Broken | FailedTesting) => Ok(()),
        _ => Err(Error::wrong_state(format!(
            "Cannot {operation} interface because the machine is not New, Ready, Allocated, or Broken."
        ))),
    }
}

/// Copies of the node and interface that the path names, if the caller may do `operation` now.
pub fn for_change(call: &Call, operation: &str) -> Result<(Node, Interface)> {
    let node = node_for_change(call)?;
    let interface = named_in_path(call, &node)?.clone();
    check_status(&node, operation).map(|()| (node, interface))
}

pub fn store(world: &mut World, mut node: Node, interface: Interface) -> InterfaceOf {
    let id = interface.id;
    node.put_interface(interface);
    InterfaceOf(save(world, node), id)
}

pub fn create(call: &mut Call, kind: InterfaceKind) -> Result<InterfaceOf> {
    let mut node = match kind {
        InterfaceKind::Physical => node_for_change(call)?,
        _ => access::machine(call, Permission::Admin)?,
    };
    let operation = match kind {
        InterfaceKind::Bond => "create bond",
        InterfaceKind::Bridge => "create bridge",
        InterfaceKind::Vlan => "create VLAN",
        _ => "create",
    };
    check_status(&node, operation)?;
    let blank = Interface { id: call.world.ids.interfaces.next(), kind, ..Interface::default() };
    let mut interface = interface_form::read(call, &node, blank)?;
    if kind == InterfaceKind::Bridge && node.status == Status::Allocated {
        interface.acquired = true;
        if let Some(parent) = interface.parents.first().and_then(|id| node.interface_mut(*id)) {
            (interface.vlan, interface.links) = (parent.vlan, std::mem::take(&mut parent.links));
        }
    }
    interface.ensure_link_up(&mut call.world.ids);
    Ok(store_edited(call.world, node, interface))
}

pub fn update(call: &mut Call) -> Result<InterfaceOf> {
    let node = node_for_change(call)?;
    let old = named_in_path(call, &node)?.clone();
    if node.status == Status::Deployed {
        let interface = interface_form::read_deployed(call, &node, old)?;
        return Ok(store_edited(call.world, node, interface));
    }
    check_status(&node, "update interface")?;
    let mut interface = interface_form::read(call, &node, old.clone())?;
    if interface.disabled {
        interface.links.clear();
    } else if old.disabled {
        interface.ensure_link_up(&mut call.world.ids);
    }
    Ok(store_edited(call.world, node, interface))
}

/// Stores an interface that a form has filled in, with the effects on its links and relatives.
fn store_edited(world: &mut World, mut node: Node, mut interface: Interface) -> InterfaceOf {
    let (id, vlan, mtu) = (interface.id, interface.vlan, interface.mtu);
    if let Some(old) = node.interface(id).filter(|old| old.kind.absorbs_parents()).cloned() {
        // MAAS saves the VLAN before the parents, so it moves the parents that leave too.
        node.move_interface(old.id, vlan);
        node.propagate_interface_changes();
        interface.links.retain(|_| old.vlan == vlan);
    }
    let old = node.interface(id);
    interface.vlan = old.map_or(vlan, |old| old.vlan);
    interface.mtu = mtu.and(old.and_then(|old| old.mtu));
    node.put_interface(interface);
    node.move_interface(id, vlan);
    if let Some(mtu) = mtu {
        node.set_mtu(id, mtu);
    }
    node.propagate_interface_changes();
    InterfaceOf(save(world, node), id)
}

pub fn delete(call: &mut Call) -> Result<()> {
    let (mut node, interface) = for_change(call, "delete interface")?;
    node.remove_interface(interface.id);
    save(call.world, node);
    Ok(())
}

pub fn disconnect(call: &mut Call) -> Result<InterfaceOf> {
    let (node, mut interface) = for_change(call, "disconnect")?;
    interface.links.clear();
    interface.vlan = None;
    Ok(store_edited(call.world, node, interface))
}

/// Tags can be changed in any status.
pub fn tag(call: &mut Call, present: bool) -> Result<InterfaceOf> {
    let node = node_for_change(call)?;
    let mut interface = named_in_path(call, &node)?.clone();
    set_tag(&mut interface.tags, call.form.mandatory("tag")?, present);
    Ok(store(call.world, node, interface))
}
