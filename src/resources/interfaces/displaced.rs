//! Borrows the VLAN, the links and the MTU that an edit takes from an interface, and puts them back.

use serde::{Deserialize, Serialize};

use super::cascades::master;
use super::node::Host;
use super::steps::{Steps, Wanted};
use crate::prelude::*;
use fleet::{EditKind, InterfaceEdit};

/// A value in ledgers, and so a stored format.
#[derive(Deserialize, Serialize)]
struct Wiring {
    vlan: VlanOrNone,
    /// The mode and the subnet's id of each link. None has an address, since those are never taken.
    links: Vec<(LinkMode, Option<SubnetId>)>,
}

fn essence(link: &api::Link) -> (LinkMode, Option<SubnetId>) {
    (link.mode, link.subnet.as_ref().map(|subnet| subnet.id))
}

fn links(interface: &api::Interface) -> Vec<(LinkMode, Option<SubnetId>)> {
    interface.links.iter().filter(|link| link.mode != LinkMode::LinkUp).map(essence).collect()
}

/// Enters what `steps` take from the interfaces in `all`. `own` is the id of the resource's own.
pub fn by_edit(
    cx: &Context,
    kind: InterfaceKind,
    all: &[api::Interface],
    own: Option<InterfaceId>,
    steps: &Steps,
) {
    for one in
        all.iter().filter(|it| steps.moved.contains(&it.id) || steps.joining.contains(&it.id))
    {
        let (thing, links) = (things::displaced(one.id, kind.into()), links(one));
        let has_lost = match Some(one.id) == own {
            // The engine sees to a VLAN that goes alone.
            true => !cx.own_relation().is_owned() && !links.is_empty(),
            false => one.vlan_id() != steps.vlan || !links.is_empty(),
        };
        if has_lost || cx.holds(&thing) {
            let after = Wiring { vlan: VlanOrNone(steps.vlan), links: Vec::new() };
            cx.borrow(thing, Wiring { vlan: VlanOrNone(one.vlan_id()), links }, after);
        }
    }
}

/// Enters the MTU of each NIC under `written`, where MAAS has raised it from what `all` had.
pub fn by_mtu(cx: &Context, all: &[api::Interface], written: &api::Interface) {
    let (raised, mut below) = (mtu(written), Vec::from_iter(&written.parents));
    while let Some(name) = below.pop() {
        let Some(one) = all.iter().find(|one| one.name == *name) else { continue };
        if one.r#type == InterfaceKind::Physical && mtu(one) < raised {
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
            let wanted = Wanted {
                kind: InterfaceKind::Physical,
                params,
                parents: Vec::new(),
                supersedes: Vec::new(),
            };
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
pub fn by_link(cx: &Context, interface: &api::Interface, subnet: SubnetId, link: &api::Link) {
    let wiring = |links| Wiring { vlan: VlanOrNone(interface.vlan_id()), links };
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
            && one.vlan_id() == after.vlan.0
            && is_bare
            && can_go_back_to(cx, before.vlan.0).await?
        {
            let params = api::InterfaceParams { vlan: Some(before.vlan.0), ..Default::default() };
            let wanted = Wanted {
                kind: InterfaceKind::Physical,
                params,
                parents: Vec::new(),
                supersedes: Vec::new(),
            };
            wanted.update(cx, host, one.id).await?;
        }
        if !before.links.is_empty() {
            host.edit(cx, async |edit| relink(cx, edit, one.id, &before).await).await?;
        }
    }
    Ok(())
}

async fn relink(
    cx: &Context,
    edit: &mut InterfaceEdit,
    id: InterfaceId,
    before: &Wiring,
) -> Result<()> {
    let subnets = cx.network().fresh().subnets().await?;
    for link @ (mode, subnet) in &before.links {
        let all = edit.interfaces().await?;
        let is_free = |one: &&api::Interface| one.id == id && master(&all, one).is_none();
        let Some(one) = all.iter().find(is_free) else { break };
        let is_reachable = |id| {
            subnets.iter().any(|subnet| subnet.id == id && Some(subnet.vlan.id) == one.vlan_id())
        };
        // MAAS allows one DHCP link, and LINK_UP only by itself.
        let is_in_the_way = |other: &(LinkMode, Option<SubnetId>)| {
            other == link
                || *mode == LinkMode::LinkUp
                || *mode == LinkMode::Dhcp && other.0 == LinkMode::Dhcp
        };
        if subnet.is_none_or(is_reachable) && !links(one).iter().any(is_in_the_way) {
            let mode = Some(*mode);
            let params = api::LinkParams { mode, subnet: *subnet, ..Default::default() };
            edit.open(EditKind::NeedsWindow).await?.add_link(id, &params).await?;
        }
    }
    Ok(())
}

/// Whether the VLAN still exists. An interface can always be disconnected again.
async fn can_go_back_to(cx: &Context, vlan: Option<VlanId>) -> Result<bool> {
    let Some(id) = vlan else { return Ok(true) };
    Ok(cx.maas().vlans().find(id).await?.is_some())
}
