//! VLANs and their DHCP settings.

use super::fabrics;

use crate::rules::prelude::*;
use crate::rules::store::{self, nodes};

const VID_RANGE: &str = "VID must be between 0 and 4094.";

pub fn list(call: &mut Call) -> Result<Vec<Vlan>> {
    let fabric = fabrics::read(call)?;
    Ok(call.world.vlans.with(Key::Parent(fabric.id)).cloned().collect())
}

/// Serves both `vlans/{id}/` and `fabrics/{fabric}/vlans/{vid}/`.
pub fn read(call: &mut Call) -> Result<Vlan> {
    if call.args.len() == 1 {
        let missing = || Error::Text(404, "VLAN with specified ID does not exist.".into());
        return call.world.vlans.by_id(call.arg(0)).cloned().ok_or_else(missing);
    }
    let fabric = fabrics::read(call)?;
    let vid = if call.arg(1) == "untagged" { "0" } else { call.arg(1) };
    found(by_vid(call.world, fabric.id, vid))
}

pub fn by_vid<'a>(world: &'a World, fabric: Id, vid: &str) -> Option<&'a Vlan> {
    world.vlans.with(Key::Parent(fabric)).find(|vlan| vid.parse() == Ok(vlan.vid))
}

/// The VLANs that `id:7`, `vid:7` or `name:data` selects. A bare number is a VID.
pub fn by_specifier(world: &World, text: &str) -> Vec<Id> {
    let (kind, value) = text.split_once(':').unwrap_or(("", text));
    let has_vid =
        |vlan: &Vlan| value.parse() == Ok(vlan.vid) || (value == "untagged" && vlan.vid == 0);
    let selected = world.vlans.iter().filter(|vlan| match kind {
        "id" => value.parse() == Ok(vlan.id),
        "vid" => has_vid(vlan),
        "name" => vlan.name.as_deref() == Some(value),
        "space" => world.spaces.by_specifier(value).is_some_and(|it| vlan.space == Some(it.id)),
        _ => has_vid(vlan) || vlan.name.as_deref() == Some(text),
    });
    selected.map(|vlan| vlan.id).collect()
}

pub fn create(call: &mut Call) -> Result<Vlan> {
    let fabric = fabrics::read(call)?.id;
    call.require_admin_for_object()?;
    if call.form.is_checked("dhcp_on") && !call.world.is_3_4() {
        return Err(Error::crash(
            "'VLAN' instance needs to have a primary key value before this relationship can be used.",
        ));
    }
    let id = call.world.vlans.next_id();
    save(call, Vlan { id, fabric, mtu: DEFAULT_MTU, ..Vlan::default() }, true)
}

pub fn update(call: &mut Call) -> Result<Vlan> {
    let vlan = read(call)?;
    call.require_admin_for_object()?;
    save(call, vlan, false)
}

fn save(call: &mut Call, old: Vlan, is_new: bool) -> Result<Vlan> {
    let (world, params) = (&*call.world, call.form);
    let mut form = Form::new(params);
    let mut vlan = old.clone();

    form.require_or_keep(&["vid"], is_new);
    match form.number("vid", i64::MIN..=i64::MAX).map(u16::try_from) {
        Some(Ok(vid @ 0..=4094)) => vlan.vid = vid,
        None if !is_new => {}
        _ => form.reject("vid", VID_RANGE),
    }
    vlan.mtu = form.number("mtu", 552..=INT_MAX).unwrap_or(old.mtu);
    if vlan.mtu > 65535 {
        form.reject("mtu", "MTU must be between 552 and 65535.");
    }
    if params.has("name") {
        vlan.name = form.matching("name", is_label).map(Into::into);
    }
    if params.has("space") {
        vlan.space = form.reference("space", |text| Some(world.spaces.by_specifier(text)?.id));
    }
    if params.has("relay_vlan") {
        let can_relay = |to: &&Vlan| to.id != old.id && to.relay.is_none() && !old.dhcp_on;
        let find = |text| Some(world.vlans.by_id(text).filter(can_relay)?.id);
        vlan.relay = form.reference("relay_vlan", find);
    }
    read_racks(&mut form, world, (!is_new).then_some(&old), &mut vlan);
    read_dhcp(&mut form, world, &old, &mut vlan);
    form.check()?;

    if world.vlans.with(Key::Parent(vlan.fabric)).any(|v| v.vid == vlan.vid && v.id != vlan.id) {
        let message = "A VLAN with the specified VID already exists in the destination fabric.";
        return Err(Error::form(message));
    }
    Ok(call.world.vlans.put(vlan))
}

fn read_racks(form: &mut Form, world: &World, old: Option<&Vlan>, vlan: &mut Vlan) {
    for (key, slot) in
        [("primary_rack", &mut vlan.primary_rack), ("secondary_rack", &mut vlan.secondary_rack)]
    {
        if form.params.has(key) {
            *slot = form.parse(key, |text| {
                let rack = find_rack(world, text);
                let rack = rack.filter(|rack| old.is_some_and(|old| sees(world, rack, old.vid)));
                rack.map(|rack| rack.system_id.clone()).ok_or_else(|| not_a_choice(text))
            });
        }
    }
    let Some(old) = old else { return };
    if vlan.primary_rack.is_none() && old.secondary_rack.is_some() {
        vlan.primary_rack.clone_from(&old.secondary_rack);
    }
    if vlan.primary_rack.is_some() && vlan.primary_rack == old.secondary_rack {
        vlan.secondary_rack = None;
    }
    let Some(secondary) = &vlan.secondary_rack else { return };
    if vlan.secondary_rack == old.primary_rack {
        form.reject(
            WHOLE_FORM,
            format!("{secondary} is already set as the primary rack controller"),
        );
    } else if vlan.secondary_rack == vlan.primary_rack {
        form.reject(WHOLE_FORM, "The primary and secondary rack must be different");
    }
}

pub fn find_rack<'a>(world: &'a World, name_or_id: &str) -> Option<&'a Node> {
    let node = world.node(name_or_id).or_else(|| world.nodes.named(name_or_id));
    node.filter(|node| node.kind == NodeKind::Rack)
}

/// Whether the rack has an interface on a VLAN with this VID. MAAS does not compare the fabrics.
fn sees(world: &World, rack: &Node, vid: u16) -> bool {
    let mut vlans = rack.interfaces.iter().filter_map(|interface| world.vlans.get(interface.vlan?));
    world.rack_vids.contains(&vid) || vlans.any(|vlan| vlan.vid == vid)
}

/// A stored `dhcp_on` is validated again by every PUT.
fn read_dhcp(form: &mut Form, world: &World, old: &Vlan, vlan: &mut Vlan) {
    vlan.dhcp_on = form.params.checkbox("dhcp_on").unwrap_or(old.dhcp_on);
    if !vlan.dhcp_on {
        return;
    }
    vlan.relay = None;
    let mut subnets = world.subnets.with(Key::Vlan(vlan.id));
    if !subnets.any(|subnet| super::ranges::has_dynamic(world, subnet.id)) {
        form.reject("dhcp_on", "dhcp can only be turned on when a dynamic IP range is defined.");
    } else if vlan.primary_rack.is_none() && old.primary_rack.is_none() {
        form.reject(
            WHOLE_FORM,
            "dhcp can only be turned on when a primary rack controller is set.",
        );
    }
}

/// Never refused for being in use, not even by a Deployed or locked machine.
pub fn delete(call: &mut Call) -> Result<()> {
    let vlan = read(call)?;
    call.require_admin_for_object()?;
    let world = &mut *call.world;
    let untagged = found(world.fabrics.get(vlan.fabric))?.default_vlan;
    if vlan.id == untagged {
        let message = "This VLAN is the default VLAN in the fabric, it cannot be deleted.";
        return Err(Error::bad_request(message));
    }
    for mut node in world.nodes.with(Key::Vlan(vlan.id)).cloned().collect::<Vec<_>>() {
        while let Some(interface) = node.interfaces.iter().find(|i| i.vlan == Some(vlan.id)) {
            match interface.kind {
                InterfaceKind::Vlan => node.remove_interface(interface.id),
                _ => node.move_interface(interface.id, Some(untagged)),
            }
        }
        nodes::save(world, node);
    }
    world.subnets.update_where(|subnet| subnet.vlan == vlan.id, |subnet| subnet.vlan = untagged);
    store::fabrics::remove_vlan(world, vlan.id);
    Ok(())
}
