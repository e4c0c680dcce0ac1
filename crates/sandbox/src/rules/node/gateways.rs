//! Which link gives a machine its default gateway.

use super::interfaces::{InterfaceOf, for_change, store};
use super::links::{is_ipv4, read_link_id};
use crate::rules::access::{Permission, machine};
use crate::rules::network::subnets;
use crate::rules::prelude::*;
use crate::rules::store::nodes::save;

/// Why a new link cannot be the default gateway.
pub fn fault(world: &World, mode: LinkMode, subnet: Option<&Subnet>) -> Option<String> {
    match subnet {
        _ if !matches!(mode, LinkMode::Auto | LinkMode::Static) => {
            Some(format!("Cannot use in mode '{}'.", mode.name()))
        }
        None => Some("Subnet is required when default_gateway is True.".into()),
        Some(subnet) if subnet.gateway.is_none() => Some(format!(
            "Cannot set as default gateway because subnet {} doesn't provide a gateway IP address.",
            subnets::describe(world, subnet)
        )),
        Some(_) => None,
    }
}

fn gateway(world: &World, link: &Link) -> Option<IpAddr> {
    world.subnets.get(link.subnet?)?.gateway
}

pub fn choose(world: &World, node: &mut Node, link: &Link) {
    let chosen = node.links().filter(|other| node.gateway_links.contains(&other.id));
    let other_family = chosen.filter(|other| is_ipv4(world, other) != is_ipv4(world, link));
    node.gateway_links = other_family.map(|other| other.id).chain([link.id]).collect();
}

pub fn set_default(call: &mut Call) -> Result<InterfaceOf> {
    let (mut node, interface) = for_change(call, "set default gateway")?;
    let world = &*call.world;
    let mut usable = interface.links.clone();
    usable.retain(|link| gateway(world, link).is_some());
    if usable.is_empty() {
        return Err(Error::form("This interface has no usable gateways."));
    }
    let mut form = Form::new(call.form);
    let id = read_link_id(&mut form, "link_id", &usable);
    form.check()?;
    usable.retain(|link| id.is_none_or(|id| id == link.id));
    // In reverse, so that the first link of each family ends up chosen.
    for link in usable.iter().rev() {
        let family = is_ipv4(world, link);
        if usable
            .iter()
            .any(|l| is_ipv4(world, l) == family && gateway(world, l) != gateway(world, link))
        {
            let version = if family == Some(true) { 4 } else { 6 };
            let message = format!(
                "This field is required; Interface has more than one usable IPv{version} gateway."
            );
            return Err(Error::field("link_id", message));
        }
        choose(world, &mut node, link);
    }
    Ok(store(call.world, node, interface))
}

pub fn clear_defaults(call: &mut Call) -> Result<Node> {
    let mut node = machine(call, Permission::Admin)?;
    node.gateway_links.clear();
    Ok(save(call.world, node))
}

/// The gateway of one address family, with its link if a user chose it.
pub fn default(world: &World, node: &Node, ipv4: bool) -> Option<(IpAddr, Option<Id>)> {
    let links = node.interfaces.iter().flat_map(|i| i.links.iter().map(move |link| (i, link)));
    let usable =
        links.filter(|(_, l)| is_ipv4(world, l) == Some(ipv4) && gateway(world, l).is_some());
    let is_chosen = |link: &Link| node.gateway_links.contains(&link.id);
    let (_, best) = usable.min_by_key(|(interface, link)| {
        let vlan = interface.vlan.and_then(|id| world.vlans.get(id));
        (
            !is_chosen(link),
            !vlan.is_some_and(|vlan| vlan.dhcp_on),
            interface.kind,
            link.mode,
            interface.id,
        )
    })?;
    Some((gateway(world, best)?, is_chosen(best).then_some(best.id)))
}
