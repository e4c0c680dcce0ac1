//! Default gateways, static routes and policy routing.

use std::net::IpAddr;

use ipnet::IpNet;
use types::{InterfaceId, InterfaceKind, LinkMode};

use super::document::{self, Routing, Rule};
use super::{Host, Interface, Route, Site, Subnet};

/// Linux's main routing table.
const MAIN_TABLE: u32 = 254;
const RULE_PRIORITY: u32 = 1000;

/// The interface and the subnet that hold the default gateway of an address family.
pub(super) fn default_gateway(host: &Host, is_ipv6: bool) -> Option<(InterfaceId, &Subnet)> {
    let gateway = *host.gateways.iter().find(|gateway| gateway.is_ipv6() == is_ipv6)?;
    let links = host.interfaces.iter().flat_map(|one| {
        one.links.iter().filter_map(move |link| Some((one, link, link.subnet.as_ref()?)))
    });
    // MAAS names the link only if somebody chose it. Otherwise this is its order of preference.
    let (one, _, subnet) = links
        .filter(|(_, link, _)| link.is_assigned() || link.is_gateway && link.mode == LinkMode::Dhcp)
        .filter(|(.., subnet)| subnet.gateway == Some(gateway))
        .min_by_key(|(one, link, subnet)| {
            let kind = match one.kind {
                InterfaceKind::Bond | InterfaceKind::Bridge => 0,
                InterfaceKind::Physical if one.is_boot => 1,
                InterfaceKind::Physical => 2,
                InterfaceKind::Vlan | InterfaceKind::Unknown => 3,
            };
            (!link.is_gateway, !subnet.has_dhcp, kind, link.mode == LinkMode::Auto, one.id)
        })?;
    Some((one.id, subnet))
}

/// Routes one interface after the other, and numbers their tables.
pub(super) struct Router<'a> {
    routes: &'a [Route],
    defaults: [Option<(InterfaceId, &'a Subnet)>; 2],
    last_table: u32,
}

impl<'a> Router<'a> {
    pub(super) fn new(host: &'a Host, site: &'a Site) -> Self {
        let defaults = [false, true].map(|is_ipv6| default_gateway(host, is_ipv6));
        Self { routes: &site.routes, defaults, last_table: 0 }
    }

    /// A subnet whose gateway is not the default one gets a table of its own, so that replies leave
    /// by the interface that the request came in on.
    pub(super) fn route(&mut self, one: &Interface) -> Routing {
        let (mut routing, mut sources) = (Routing::default(), Vec::new());
        let all = self.routes;
        let routes_from = |sources: &[_]| -> Vec<&Route> {
            all.iter().filter(|route| sources.contains(&route.source)).collect()
        };
        for (_, subnet) in one.assigned() {
            sources.push(subnet.id);
            let Some(gateway) = subnet.gateway else { continue };
            let mut defaults = self.defaults.iter().flatten();
            if !defaults.any(|(id, default)| *id == one.id && default.id == subnet.id) {
                self.last_table += 1;
                add_table(&mut routing, self.last_table, subnet, gateway, &routes_from(&sources));
            } else if subnet.is_ipv6() {
                routing.gateway6 = Some(gateway);
            } else {
                routing.gateway4 = Some(gateway);
            }
        }
        // MAAS puts no route in the main table for an interface that has a table of its own.
        if routing.routing_policy.is_empty() {
            routing.routes = routes_from(&sources).iter().map(|it| entry(it, None)).collect();
        }
        routing
    }
}

fn add_table(routing: &mut Routing, table: u32, subnet: &Subnet, via: IpAddr, routes: &[&Route]) {
    let (cidr, priority) = (subnet.cidr.to_string(), Some(RULE_PRIORITY));
    let to = everywhere(subnet.cidr).to_owned();
    routing.routes.push(document::Route { to, via: Some(via), metric: None, table: Some(table) });
    routing.routing_policy.extend([
        Rule { from: cidr.clone(), to: None, table, priority },
        Rule { from: cidr.clone(), to: Some(cidr), table: MAIN_TABLE, priority: None },
    ]);
    for route in routes {
        let (from, to) = (everywhere(route.destination).to_owned(), route.destination.to_string());
        routing.routes.push(entry(route, Some(table)));
        routing.routing_policy.push(Rule { from, to: Some(to), table, priority });
    }
}

fn entry(route: &Route, table: Option<u32>) -> document::Route {
    let to = route.destination.to_string();
    document::Route { to, via: Some(route.gateway), metric: Some(route.metric), table }
}

/// MAAS writes the IPv4 form for both families, which netplan refuses beside an IPv6 address.
fn everywhere(family_of: IpNet) -> &'static str {
    if family_of.addr().is_ipv6() { "::/0" } else { "0.0.0.0/0" }
}
