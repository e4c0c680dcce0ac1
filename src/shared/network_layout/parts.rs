//! Keeps this run's destroys of single interfaces and links off what a whole network takes over.

use layout::network::declared::{Declared, Entry, Pin};
use layout::network::{Interface, Site};
use plugin::ownership::field;

use crate::prelude::*;
use crate::shared::interfaces::displaced::link_thing;

/// Call it before taking the machine's lock. It waits for a destroy that has begun, and says whether
/// there was one. NICs that the network does not name are left to their resources.
pub async fn need_parts(
    cx: &Context,
    declared: &Declared,
    machine: &api::Machine,
    earlier: &[Pin],
) -> Result<bool> {
    let survey = fleet::survey(cx.lists(), machine, declared).await?;
    let (picks, mut all) = (declared.pick(&survey.nics, earlier), Vec::new());
    for one in &survey.layout.interfaces {
        let Some(id) = one.handle.id() else { continue };
        let (object, key) = match picks.pins.iter().find(|pin| pin.id == Some(id)) {
            Some(pin) => (things::nic(&one.mac), &pin.key),
            None if one.kind == InterfaceKind::Physical => continue,
            None => (things::virtual_interface(one.kind.into(), id), &one.name),
        };
        if let Some(entry) = declared.0.get(key) {
            all.extend(settings(entry).map(|name| field(&object, name)));
            let tags = entry.fields.tags.iter().flatten();
            all.extend(tags.map(|tag| things::interface_tag(id, tag)));
        }
        all.push(object);
        all.extend(links(&machine.system_id, one));
        all.extend(put_backs(id, &survey.layout.site));
    }
    cx.need(all).await
}

/// The arguments of an interface's own resource that the entry decides.
fn settings(entry: &Entry) -> impl Iterator<Item = &'static str> {
    let fields = &entry.fields;
    let all = [
        ("name", true),
        ("vlan", true),
        ("mtu", fields.mtu.is_some()),
        ("tags", fields.tags.is_some()),
        ("accept_ra", fields.options.accept_ra.is_some()),
        ("link_speed", fields.link_speed.is_some()),
        ("link_connected", fields.link_connected.is_some()),
    ];
    all.into_iter().filter_map(|(name, is_set)| is_set.then_some(name))
}

fn links(system_id: &SystemId, on: &Interface) -> Vec<String> {
    let names = on.links.iter().filter_map(|link| match (link.mode, link.address) {
        (LinkMode::Static, Some(it)) => Some(things::static_link(system_id, &it.to_string())),
        _ => link.id.map(things::link),
    });
    names.collect()
}

/// All that a destroy could put back on the interface. The cause may be gone already.
fn put_backs(id: InterfaceId, site: &Site) -> Vec<String> {
    use InterfaceKind::{Bond, Bridge, Physical, Vlan};
    let wirings = [Physical, Bond, Vlan, Bridge].map(|kind| things::displaced(id, kind.into()));
    let links = site.subnets.keys().map(|subnet| link_thing(id, subnet));
    links.chain(wirings).chain([things::raised_mtu(id)]).collect()
}
