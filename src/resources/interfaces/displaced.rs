//! Borrows the VLAN, the links and the MTU that an edit takes from an interface, and puts them back.

use serde::{Deserialize, Serialize};

use super::cascades::{master, vlan_id};
use super::node::Host;
use super::steps::{Steps, Wanted};
use crate::prelude::*;
use fleet::{EditKind, InterfaceEdit};

/// A value in ledgers, and so a stored format.
#[derive(Deserialize, Serialize)]
struct Wiring {
    vlan: u64,
    /// The mode and the subnet's id of each link. None has an address, since those are never taken.
    links: Vec<(String, Option<u64>)>,
}

fn essence(link: &api::Link) -> (String, Option<u64>) {
    (link.mode.clone(), link.subnet.as_ref().map(|subnet| subnet.id))
}

fn links(interface: &api::Interface) -> Vec<(String, Option<u64>)> {
    interface.links.iter().filter(|link| link.mode != "link_up").map(essence).collect()
}

/// Enters what `steps` take from the interfaces in `all`. `own` is the id of the resource's own.
pub fn by_edit(cx: &Context, kind: &str, all: &[api::Interface], own: Option<u64>, steps: &Steps) {
    for one in
        all.iter().filter(|it| steps.moved.contains(&it.id) || steps.joining.contains(&it.id))
    {
        let (thing, links) = (things::displaced(one.id, kind), links(one));
        let has_lost = match Some(one.id) == own {
            // The engine sees to a VLAN that goes alone.
            true => !cx.own_relation().is_owned() && !links.is_empty(),
            false => vlan_id(one) != steps.vlan || !links.is_empty(),
        };
        if has_lost || cx.holds(&thing) {
            let after = Wiring { vlan: steps.vlan, links: Vec::new() };
            cx.borrow(thing, Wiring { vlan: vlan_id(one), links }, after);
        }
    }
}

/// Enters the MTU of each NIC under `written`, where MAAS has raised it from what `all` had.
pub fn by_mtu(cx: &Context, all: &[api::Interface], written: &api::Interface) {
    let (raised, mut below) = (mtu(written), Vec::from_iter(&written.parents));
    while let Some(name) = below.pop() {
        let Some(one) = all.iter().find(|one| one.name == *name) else { continue };
        if one.r#type == "physical" && mtu(one) < raised {
            cx.borrow(things::raised_mtu(one.id), mtu(one), raised);
        }
        below.extend(&one.parents);
    }
}

fn mtu(interface: &api::Interface) -> i64 {
    interface.params.mtu.unwrap_or(0)
}

/// Lowers each raised MTU again, unless an interface on top of the NIC still has a higher one.
async fn lower_mtus(cx: &Context, host: &Host) -> Result<()> {
    for (id, before, after) in cx.borrowed::<i64>(&things::raised_mtu(""))? {
        let all = cx.machines().interfaces(&host.node).await?;
        let Some(one) = all.iter().find(|one| one.id.to_string() == id) else { continue };
        let mut children = all.iter().filter(|child| child.parents.contains(&one.name));
        if mtu(one) == after && children.all(|child| mtu(child) <= before) {
            let params = api::InterfaceParams { mtu: Some(before), ..Default::default() };
            let wanted =
                Wanted { kind: "physical", params, parents: Vec::new(), supersedes: Vec::new() };
            wanted.update(cx, host, one.id).await?;
        }
    }
    Ok(())
}

/// The name in ledgers of what a link to this subnet has replaced.
pub fn link_thing(interface_id: impl std::fmt::Display, subnet: impl std::fmt::Display) -> String {
    things::displaced(interface_id, &format!("link to subnet {subnet}"))
}

/// Enters that a link which was found is replaced.
pub fn by_link(cx: &Context, interface: &api::Interface, subnet: u64, link: &api::Link) {
    let wiring = |links| Wiring { vlan: vlan_id(interface), links };
    cx.borrow(link_thing(interface.id, subnet), wiring(vec![essence(link)]), wiring(Vec::new()));
}

/// Puts back what the ledger lists, on each interface that nobody has put to another use since.
pub async fn put_back(cx: &Context, host: &Host) -> Result<()> {
    let borrowed = cx.borrowed::<Wiring>(things::DISPLACED)?;
    let has_raised = !cx.borrowed::<i64>(&things::raised_mtu(""))?.is_empty();
    if borrowed.is_empty() && !has_raised || !host.is_idle(cx).await? {
        return Ok(());
    }
    lower_mtus(cx, host).await?;
    for (name, before, after) in borrowed {
        let is_it = |one: &&api::Interface| name.starts_with(&format!("{} ", one.id));
        let all = cx.machines().interfaces(&host.node).await?;
        let Some(one) = all.iter().find(is_it) else { continue };
        let is_bare = links(one).is_empty() && one.children.is_empty();
        if before.vlan != after.vlan
            && vlan_id(one) == after.vlan
            && is_bare
            && (before.vlan == 0 || cx.maas().vlans().find(before.vlan).await?.is_some())
        {
            let params = api::InterfaceParams { vlan: Some(before.vlan), ..Default::default() };
            let wanted =
                Wanted { kind: "physical", params, parents: Vec::new(), supersedes: Vec::new() };
            wanted.update(cx, host, one.id).await?;
        }
        if !before.links.is_empty() {
            host.edit(cx, async |edit| relink(cx, edit, one.id, &before).await).await?;
        }
    }
    Ok(())
}

async fn relink(cx: &Context, edit: &mut InterfaceEdit, id: u64, before: &Wiring) -> Result<()> {
    let subnets = cx.network().fresh().subnets().await?;
    for link @ (mode, subnet) in &before.links {
        let all = edit.interfaces().await?;
        let is_free = |one: &&api::Interface| one.id == id && master(&all, one).is_none();
        let Some(one) = all.iter().find(is_free) else { break };
        let is_reachable =
            |id| subnets.iter().any(|subnet| subnet.id == id && subnet.vlan.id == vlan_id(one));
        // MAAS allows one DHCP link, and LINK_UP only by itself.
        let is_in_the_way = |other: &(String, Option<u64>)| {
            other == link || mode == "link_up" || mode == "dhcp" && other.0 == "dhcp"
        };
        if subnet.is_none_or(is_reachable) && !links(one).iter().any(is_in_the_way) {
            let mode = Some(mode.to_ascii_uppercase());
            let params = api::LinkParams { mode, subnet: *subnet, ..Default::default() };
            edit.open(EditKind::NeedsWindow).await?.add_link(id, &params).await?;
        }
    }
    Ok(())
}
