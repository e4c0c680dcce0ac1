//! Name servers and search domains.
//!
//! Where MAAS adds the region controller's address, this has none: it comes from the URL in the
//! rack controller's own configuration, which the API does not show.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::net::IpAddr;

use types::{InterfaceId, InterfaceKind};

use super::document::Nameservers;
use super::routing::default_gateway;
use super::{Host, Interface, Rack, Site, Subnet};

/// For each of `interfaces` that has any.
pub(super) fn nameservers<'a>(
    host: &'a Host,
    interfaces: &[&Interface],
    site: &'a Site,
) -> BTreeMap<InterfaceId, Nameservers<'a>> {
    let others: BTreeSet<&String> = site.domains.iter().filter(|it| **it != host.domain).collect();
    let search: Vec<&str> = iter::once(&host.domain).chain(others).map(String::as_str).collect();
    let mut fallback = fallback(host, site);
    let mut found = BTreeMap::new();

    let kinds =
        [InterfaceKind::Physical, InterfaceKind::Vlan, InterfaceKind::Bond, InterfaceKind::Bridge];
    for one in kinds.iter().flat_map(|kind| interfaces.iter().filter(|one| one.kind == *kind)) {
        let subnets: Vec<&Subnet> = one.assigned().map(|(_, subnet)| subnet).collect();
        let mut addresses = Vec::new();
        for address in subnets.iter().flat_map(|subnet| servers_of(subnet, site)) {
            if !addresses.contains(&address) {
                addresses.push(address);
            }
        }
        if addresses.is_empty() && !subnets.is_empty() {
            // MAAS stops handing out the fallback at the first such interface that forbids its DNS.
            if one.links.iter().flat_map(|link| &link.subnet).any(|subnet| !subnet.allows_dns) {
                fallback.clear();
            }
            addresses.clone_from(&fallback);
        }
        if !addresses.is_empty() {
            let searches = subnets.iter().any(|subnet| subnet.allows_dns);
            let search = if searches { search.clone() } else { Vec::new() };
            found.insert(one.id, Nameservers { addresses, search });
        }
    }
    found
}

/// The rack controllers that serve the subnet's VLAN, and then the subnet's own servers.
fn servers_of<'a>(subnet: &'a Subnet, site: &'a Site) -> impl Iterator<Item = IpAddr> {
    let serves = |rack: &&Rack| subnet.allows_dns && subnet.racks.contains(&rack.id);
    let addresses = site.racks.iter().filter(serves).flat_map(|rack| &rack.addresses);
    let reachable = addresses.filter(|(address, at)| {
        at.vlan == subnet.vlan
            && address.is_ipv6() == subnet.is_ipv6()
            && (subnet.gateway.is_some() || subnet.cidr.contains(address))
    });
    reachable.map(|(address, _)| *address).chain(subnet.dns_servers.iter().copied())
}

/// For an interface whose subnets give no server: those of a default gateway's subnet, or else the
/// nearest address of each rack controller.
fn fallback(host: &Host, site: &Site) -> Vec<IpAddr> {
    let gateways = [false, true].into_iter().filter_map(|is_ipv6| default_gateway(host, is_ipv6));
    let gateways: Vec<&Subnet> = gateways.map(|(_, subnet)| subnet).collect();
    if let Some(subnet) = gateways.iter().find(|subnet| !subnet.dns_servers.is_empty()) {
        return subnet.dns_servers.clone();
    }
    let own = host.interfaces.iter().flat_map(Interface::assigned).map(|(_, subnet)| subnet);
    let is_routed = |own: &&Subnet| {
        gateways.is_empty() || gateways.iter().any(|subnet| subnet.is_ipv6() == own.is_ipv6())
    };
    let own: Vec<&Subnet> = own.filter(is_routed).collect();
    let nearest = |rack: &Rack| {
        let pairs = rack.addresses.iter().flat_map(|(address, at)| {
            own.iter().filter_map(move |from| Some((distance(from, at)?, *address)))
        });
        pairs.min_by_key(|(distance, _)| *distance).map(|(_, address)| address)
    };
    site.racks.iter().filter_map(nearest).collect()
}

/// `None` if a host in `from` may not use a name server in `to`. MAAS takes a space to be routed.
fn distance(from: &Subnet, to: &Subnet) -> Option<(bool, bool)> {
    let is_usable = to.allows_dns && from.space == to.space && from.is_ipv6() == to.is_ipv6();
    is_usable.then_some((from.id != to.id, from.vlan != to.vlan))
}
