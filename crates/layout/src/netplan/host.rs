//! What a netplan is made from.

use std::net::IpAddr;

use ipnet::IpNet;
use types::{InterfaceId, InterfaceKind, LinkMode, SubnetId, SystemId, VlanId};

use crate::network::Options;

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub domain: String,
    pub interfaces: Vec<Interface>,
    /// The default gateways that MAAS reports, at most one for each address family.
    pub gateways: Vec<IpAddr>,
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub id: InterfaceId,
    pub kind: InterfaceKind,
    pub name: String,
    pub mac: String,
    /// `None` is disconnected.
    pub vid: Option<i64>,
    pub parents: Vec<String>,
    /// The effective one, which allows for the VLAN and the children.
    pub mtu: i64,
    pub is_boot: bool,
    pub is_enabled: bool,
    pub options: Options,
    /// Oldest first.
    pub links: Vec<Link>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub mode: LinkMode,
    pub subnet: Option<Subnet>,
    /// An AUTO link has one only while the machine is deployed.
    pub address: Option<IpAddr>,
    /// Whether it was chosen as the default gateway of its address family.
    pub is_gateway: bool,
}

#[derive(Clone, Debug)]
pub struct Subnet {
    pub id: SubnetId,
    pub cidr: IpNet,
    pub gateway: Option<IpAddr>,
    pub dns_servers: Vec<IpAddr>,
    /// Whether its hosts also use MAAS's own DNS servers.
    pub allows_dns: bool,
    pub vlan: VlanId,
    pub space: String,
    /// Whether MAAS serves DHCP on its VLAN.
    pub has_dhcp: bool,
    /// The primary and the secondary rack controller of its VLAN.
    pub racks: Vec<SystemId>,
}

/// What all machines share.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Oldest first.
    pub routes: Vec<Route>,
    /// The domains for which MAAS is authoritative.
    pub domains: Vec<String>,
    pub racks: Vec<Rack>,
}

/// A static route.
#[derive(Clone, Debug)]
pub struct Route {
    pub source: SubnetId,
    pub destination: IpNet,
    pub gateway: IpAddr,
    pub metric: i64,
}

/// A rack controller.
#[derive(Clone, Debug)]
pub struct Rack {
    pub id: SystemId,
    pub addresses: Vec<(IpAddr, Subnet)>,
}

impl Host {
    /// The enabled interfaces, in the order in which MAAS numbers their routing tables: the NICs by
    /// name, each followed by the interfaces whose last missing parent it is.
    pub(super) fn parents_first(&self) -> Vec<&Interface> {
        let mut by_name: Vec<&Interface> = self.interfaces.iter().collect();
        by_name.sort_by_key(|one| &one.name);
        let (nics, mut waiting): (Vec<_>, Vec<_>) =
            by_name.into_iter().partition(|one| one.parents.is_empty());
        let mut ordered: Vec<&Interface> = Vec::new();
        for nic in nics {
            ordered.push(nic);
            let mut seen = 0;
            while seen < ordered.len() {
                seen = ordered.len();
                waiting.retain(|one| {
                    let is_due = one.parents.iter().all(|name| has(&ordered, name));
                    ordered.extend(is_due.then_some(*one));
                    !is_due
                });
            }
        }
        let mut enabled: Vec<&Interface> = Vec::new();
        for one in ordered {
            let is_enabled = match one.parents.as_slice() {
                [] => one.is_enabled,
                parents => parents.iter().any(|name| has(&enabled, name)),
            };
            enabled.extend(is_enabled.then_some(one));
        }
        enabled
    }
}

fn has(interfaces: &[&Interface], name: &str) -> bool {
    interfaces.iter().any(|one| one.name == name)
}

impl Interface {
    /// The links whose address comes from MAAS's records, now or at deployment.
    pub(super) fn assigned(&self) -> impl Iterator<Item = (&Link, &Subnet)> {
        let links = self.links.iter().filter(|link| link.is_assigned());
        links.filter_map(|link| Some((link, link.subnet.as_ref()?)))
    }
}

impl Link {
    pub(super) fn is_assigned(&self) -> bool {
        matches!(self.mode, LinkMode::Static | LinkMode::Auto)
    }
}

impl Subnet {
    pub(super) fn is_ipv6(&self) -> bool {
        self.cidr.addr().is_ipv6()
    }
}
