//! Enters in the ledger the VLAN, the links and the MTU that an edit takes from an interface, and
//! asks for them back on destroy.

use serde::{Deserialize, Serialize};

use super::Host;
use crate::prelude::*;
use fleet::{Observed, Request};
use layout::network::{Handle, Interface, Layout, Link, Parts, Site, Wanted, WantedLink};
use plugin::ownership::field;

/// A value in ledgers, and so a stored format.
#[derive(Deserialize, Serialize)]
struct Wiring {
    vlan: VlanOrNone,
    /// The mode and the subnet of each link. None has an address, since those are never taken.
    links: Vec<(LinkMode, Option<SubnetId>)>,
}

impl Wiring {
    fn new<'a>(vlan: Option<VlanId>, links: impl IntoIterator<Item = &'a Link>) -> Self {
        let links = links.into_iter().map(|link| (link.mode, link.subnet)).collect();
        Self { vlan: VlanOrNone(vlan), links }
    }
}

/// Enters what the edit of the interface `own` takes from the interfaces between two layouts.
pub fn enter_edit(cx: &Context, before: &Layout, after: &Layout, own: Handle) {
    let Some(edited) = after.get(own) else { return };
    for old in before.interfaces.iter().filter(|old| !old.is_placeholder()) {
        let Some((id, new)) = old.handle.id().zip(after.get(old.handle)) else { continue };
        let master = |layout: &Layout| layout.master(old.handle).map(|master| master.handle);
        let (moves, joins) =
            (old.vlan != new.vlan, master(after) == Some(own) && master(before) != Some(own));
        // A link that a resource owns would not have outlived that resource.
        let is_found = |link: &&Link| link.id.is_none_or(|id| !cx.interfaces().is_link_owned(id));
        let links = Vec::from_iter(old.real_links().filter(is_found));
        let has_links = !links.is_empty();
        let has_lost = match old.handle == own {
            // The engine itself puts back the `vlan` of a resource's own interface.
            true => !cx.own_relation().is_owned() && has_links && is_on_first_vlan(cx, old),
            false => moves || has_links,
        };
        let thing = things::displaced(id, edited.kind.into());
        if (moves || joins) && (has_lost || cx.holds(&thing)) {
            cx.borrow(thing, Wiring::new(old.vlan, links), Wiring::new(new.vlan, []));
        }
        let is_under =
            edited.kind != InterfaceKind::Physical && old.kind == InterfaceKind::Physical;
        if is_under && old.mtu < new.mtu {
            cx.borrow(things::raised_mtu(id), old.mtu, new.mtu);
        }
    }
}

/// Whether the NIC is on the VLAN that a destroy returns it to. Links on another cannot come back.
fn is_on_first_vlan(cx: &Context, nic: &Interface) -> bool {
    let borrowed = cx.borrowed::<VlanOrNone>(&field(&things::nic(&nic.mac), "vlan"));
    borrowed.iter().flatten().all(|(_, first, _)| first.0 == nic.vlan)
}

/// The name in ledgers of what a link to this subnet has replaced.
pub fn link_thing(interface_id: impl std::fmt::Display, subnet: impl std::fmt::Display) -> String {
    things::displaced(interface_id, &format!("link to subnet {subnet}"))
}

/// Enters that a link to `subnet` replaces one that was found.
pub fn enter_link(cx: &Context, on: &Interface, subnet: SubnetId, replaced: &Link) {
    if let Some(id) = on.handle.id() {
        cx.borrow(
            link_thing(id, subnet),
            Wiring::new(on.vlan, [replaced]),
            Wiring::new(on.vlan, []),
        );
    }
}

/// Puts back what the ledger lists, on each interface that nobody has put to another use since.
pub async fn put_back(cx: &Context, host: &Host) -> Result<()> {
    let wirings = cx.borrowed::<Wiring>(things::DISPLACED)?;
    let mtus = cx.borrowed::<i64>(&things::raised_mtu(""))?;
    if wirings.is_empty() && mtus.is_empty() || !host.is_idle(cx).await? {
        return Ok(());
    }
    let site = earlier_site(cx, &wirings).await?;
    let ask = |now: &Observed| {
        let mut wanted = Wanted { site: site.clone(), ..Wanted::default() };
        for (name, before, after) in &mtus {
            // An interface on top of the NIC may still need the higher MTU.
            if let Some(nic) = interface(&now.layout, name).filter(|nic| nic.mtu == *after)
                && now.layout.children(nic.handle).all(|child| child.mtu <= *before)
            {
                wanted.entry(nic, |it| it.fields.mtu = Some(*before));
            }
        }
        for (name, before, after) in &wirings {
            if let Some(one) =
                interface(&now.layout, name).filter(|it| now.layout.master(it.handle).is_none())
            {
                ask_for_wiring(&mut wanted, &now.layout, one, before, after);
            }
        }
        Ok(Request::parts(wanted, Parts::default()))
    };
    host.reconcile(cx, &ask, &mut |_| ()).await.map(drop)
}

/// The interface whose id begins the rest of a thing's name.
fn interface<'a>(layout: &'a Layout, name: &str) -> Option<&'a Interface> {
    layout.get(name.split(' ').next()?.parse::<InterfaceId>().ok()?)
}

/// Those of the earlier VLANs and subnets that still exist.
async fn earlier_site(cx: &Context, wirings: &[(String, Wiring, Wiring)]) -> Result<Site> {
    let mut site = Site::default();
    if wirings.iter().any(|(_, before, _)| !before.links.is_empty()) {
        let subnets = cx.network().fresh().subnets().await?;
        subnets.iter().for_each(|subnet| fleet::add_subnet(&mut site, subnet));
    }
    for (_, before, after) in wirings {
        if let Some(id) =
            before.vlan.0.filter(|id| before.vlan != after.vlan && !site.vlans.contains_key(id))
        {
            cx.maas().vlans().find(id).await?.inspect(|vlan| fleet::add_vlan(&mut site, vlan));
        }
    }
    Ok(site)
}

fn ask_for_wiring(
    wanted: &mut Wanted,
    now: &Layout,
    one: &Interface,
    before: &Wiring,
    after: &Wiring,
) {
    let site = &wanted.site;
    let is_bare = one.real_links().next().is_none() && now.children(one.handle).next().is_none();
    let exists = before.vlan.0.is_none_or(|id| site.vlans.contains_key(&id));
    let vlan = if one.vlan == after.vlan.0 && is_bare && exists { before.vlan.0 } else { one.vlan };
    let mut links = Vec::new();
    for &(mode, subnet) in &before.links {
        let is_reachable =
            |id| site.subnets.get(&id).is_some_and(|subnet| Some(subnet.vlan) == vlan);
        // MAAS allows one DHCP link, drops it for another link of its family, and LINK_UP only alone.
        let is_in_the_way = |held: &Link| {
            (held.mode, held.subnet) == (mode, subnet)
                || mode == LinkMode::LinkUp
                || held.mode == LinkMode::Dhcp
                    && (mode == LinkMode::Dhcp || site.may_share_family(held.subnet, subnet))
        };
        if subnet.is_none_or(is_reachable) && !one.real_links().any(is_in_the_way) {
            links.push(WantedLink { mode, subnet, address: None, is_gateway: None });
        }
    }
    wanted.entry(one, |it| {
        it.fields.vlan = Some(vlan);
        it.links.extend(links);
    });
}
