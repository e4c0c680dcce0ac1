//! Fabrics.

use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<Fabric>> {
    Ok(call.world.fabrics.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Fabric> {
    found(call.world.fabrics.by_specifier(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Fabric> {
    call.admin_method()?;
    let id = call.world.fabrics.next_id();
    let (name, class_type) = read_names(call, id)?;
    Ok(add(call.world, id, name.unwrap_or_else(|| format!("fabric-{id}")), class_type))
}

/// Stores a fabric with its untagged VLAN.
pub fn add(world: &mut World, id: Id, name: String, class_type: Option<String>) -> Fabric {
    let default_vlan = world.vlans.next_id();
    world.vlans.put(Vlan { id: default_vlan, fabric: id, mtu: DEFAULT_MTU, ..Vlan::default() });
    world.fabrics.put(Fabric { id, name, class_type, default_vlan })
}

pub fn update(call: &mut Call) -> Result<Fabric> {
    let mut fabric = read(call)?;
    call.admin_permission()?;
    let (name, class_type) = read_names(call, fabric.id)?;
    fabric.name = name.unwrap_or(fabric.name);
    fabric.class_type = class_type.or(fabric.class_type);
    Ok(call.world.fabrics.put(fabric))
}

/// The name and the class type.
fn read_names(call: &Call, id: Id) -> Result<(Option<String>, Option<String>)> {
    let mut form = Form::new(call.form);
    let name = form.parse("name", |name| {
        if !is_word(name, "-") {
            Err(format!("Invalid fabric name: {name}."))
        } else if is_numbered_for_another(name, "fabric-", id) {
            Err("Reserved fabric name.".into())
        } else {
            Ok(name.to_owned())
        }
    });
    if let Some(name) = &name {
        require_unique(&mut form, &call.world.fabrics, id, name, "Fabric");
    }
    let class_type = form.matching("class_type", is_label).map(Into::into);
    form.check().map(|()| (name, class_type))
}

/// Whether the name is the one that MAAS would make up for an object with another id.
pub fn is_numbered_for_another(name: &str, prefix: &str, id: Id) -> bool {
    name.strip_prefix(prefix)
        .and_then(|n| n.parse::<u64>().ok())
        .is_some_and(|n| n != u64::from(id))
}

pub fn delete(call: &mut Call) -> Result<()> {
    let fabric = read(call)?;
    call.admin_permission()?;
    if fabric.id == DEFAULT_FABRIC {
        return Err(Error::bad_request("This fabric is the default fabric, it cannot be deleted."));
    }
    let mut subnets: Vec<_> = subnets(call.world, fabric.id).map(|s| s.cidr.to_string()).collect();
    subnets.sort();
    let interfaces: Vec<_> = interfaces(call.world, fabric.id).collect();
    for (users, what) in
        [(subnets, "subnets are still present"), (interfaces, "interfaces are still connected")]
    {
        if !users.is_empty() {
            let message =
                format!("Can't delete fabric; the following {what}: {}", users.join(", "));
            return Err(Error::bad_request(message));
        }
    }
    remove(call.world, fabric.id);
    Ok(())
}

/// MAAS deletes a fabric without subnets when the last interface moves off it.
pub fn remove_if_abandoned(world: &mut World, vacated_vlan: Id) {
    let Some(fabric) = world.vlans.get(vacated_vlan).map(|vlan| vlan.fabric) else { return };
    if subnets(world, fabric).next().is_none() && interfaces(world, fabric).next().is_none() {
        remove(world, fabric);
    }
}

fn remove(world: &mut World, fabric: Id) {
    for vlan in world.vlans.select(|vlan| vlan.fabric == fabric) {
        super::vlans::remove(world, vlan.id);
    }
    world.fabrics.remove(fabric);
}

fn subnets(world: &World, fabric: Id) -> impl Iterator<Item = &Subnet> {
    world.vlans.with(Key::Parent(fabric)).flat_map(|vlan| world.subnets.with(Key::Vlan(vlan.id)))
}

/// Descriptions of the interfaces on the fabric.
fn interfaces(world: &World, fabric: Id) -> impl Iterator<Item = String> {
    world.vlans.with(Key::Parent(fabric)).flat_map(|vlan| {
        world.nodes.with(Key::Vlan(vlan.id)).flat_map(|node| {
            let on_vlan = node.interfaces.iter().filter(|i| i.vlan == Some(vlan.id));
            on_vlan.map(|interface| crate::rules::node::describe_interface(node, interface))
        })
    })
}
