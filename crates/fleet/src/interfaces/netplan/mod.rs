//! Gathers what a machine's netplan is made from, for the renderer in `layout::netplan`.

#[cfg(test)]
mod tests;

use std::net::IpAddr;

use layout::netplan::{self, Host, Rack, Route, Site};
use maas::{Domain, Interface, Link, Machine, RackController, StaticRoute, Subnet};

use super::Interfaces;
use super::convert::options_of;
use crate::{Error, Result};

impl Interfaces<'_> {
    /// The YAML that the machine would get at its next deployment. It takes up to three lists, which
    /// all machines share.
    pub async fn netplan(self, machine: &Machine) -> Result<String> {
        let lists = self.fleet.lists();
        let links = machine.interface_set.iter().flat_map(|one| &one.links);
        let subnets: Vec<&Subnet> = links.flat_map(|link| &link.subnet).collect();
        let (mut routes, mut domains, mut racks) = Default::default();
        if !subnets.is_empty() {
            routes = lists.all().await?;
        }
        if subnets.iter().any(|subnet| subnet.allow_dns) {
            // To a key that may not see the controllers, MAAS gives an empty list and no error.
            (domains, racks) = (lists.all().await?, lists.all().await?);
        }
        render(machine, &routes, &domains, &racks)
    }
}

fn render(
    machine: &Machine,
    routes: &[StaticRoute],
    domains: &[Domain],
    racks: &[RackController],
) -> Result<String> {
    let domains = domains.iter().filter(|domain| domain.authoritative);
    let site = Site {
        routes: sorted(routes, |route| route.id).filter_map(route).collect(),
        domains: domains.map(|domain| domain.name.clone()).collect(),
        racks: racks.iter().map(rack).collect(),
    };
    let gateways = [&machine.default_gateways.ipv4, &machine.default_gateways.ipv6];
    let host = Host {
        domain: machine.domain.name.clone(),
        interfaces: machine.interface_set.iter().map(|one| interface(one, machine)).collect(),
        gateways: gateways.iter().filter_map(|gateway| address(&gateway.gateway_ip)).collect(),
    };
    netplan::render(&host, &site).map_err(|cause| {
        let reason = format!("the interfaces of {} give no netplan: {cause}", machine.hostname);
        Error::from(maas::Error::BadReply { reason })
    })
}

fn sorted<T, K: Ord>(all: &[T], key: impl Fn(&T) -> K) -> std::vec::IntoIter<&T> {
    let mut all: Vec<&T> = all.iter().collect();
    all.sort_by_key(|one| key(one));
    all.into_iter()
}

fn address(text: &Option<String>) -> Option<IpAddr> {
    text.as_ref()?.parse().ok()
}

fn interface(one: &Interface, machine: &Machine) -> netplan::Interface {
    let gateways = machine.gateway_links();
    let link = |link: &Link| netplan::Link {
        mode: link.mode,
        subnet: link.subnet.as_ref().and_then(subnet),
        address: address(&link.ip_address),
        is_gateway: gateways.contains(&link.id),
    };
    netplan::Interface {
        id: one.id,
        kind: one.r#type,
        name: one.name.clone(),
        mac: one.mac_address.clone(),
        vid: one.vlan.as_ref().map(|vlan| vlan.vid),
        parents: one.parents.clone(),
        mtu: one.effective_mtu,
        is_boot: machine.boot_interface.as_ref().is_some_and(|boot| boot.id == one.id),
        is_enabled: one.enabled != Some(false),
        options: options_of(one),
        links: sorted(&one.links, |link| link.id).map(link).collect(),
    }
}

fn subnet(subnet: &Subnet) -> Option<netplan::Subnet> {
    let vlan = &subnet.vlan;
    Some(netplan::Subnet {
        id: subnet.id,
        cidr: subnet.cidr.parse().ok()?,
        gateway: address(&subnet.gateway_ip),
        dns_servers: subnet.dns_servers.iter().filter_map(|server| server.parse().ok()).collect(),
        allows_dns: subnet.allow_dns,
        vlan: vlan.id,
        space: vlan.space.clone(),
        has_dhcp: vlan.dhcp_on,
        racks: vlan.primary_rack.iter().chain(&vlan.secondary_rack).cloned().collect(),
    })
}

fn route(route: &StaticRoute) -> Option<Route> {
    Some(Route {
        source: route.source.id,
        destination: route.destination.cidr.parse().ok()?,
        gateway: route.gateway_ip.parse().ok()?,
        metric: route.metric,
    })
}

fn rack(rack: &RackController) -> Rack {
    let links = rack.interface_set.iter().flat_map(|one| &one.links);
    let located = |link: &Link| Some((address(&link.ip_address)?, subnet(link.subnet.as_ref()?)?));
    Rack { id: rack.system_id.clone(), addresses: links.filter_map(located).collect() }
}
