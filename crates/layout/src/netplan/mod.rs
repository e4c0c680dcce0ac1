//! Writes the netplan that MAAS gives Ubuntu when it deploys a machine.
//!
//! MAAS shows its own only for a machine that is being deployed or is deployed, in a reply that also
//! holds the machine's tokens. So [`render`] works it out from what the rest of the API shows.

mod dns;
mod document;
mod host;
mod routing;

use ipnet::IpNet;
use types::{InterfaceKind, LinkMode};

use document::{Device, Document, Match, Network, OpenVswitch, Parameters};
pub use host::{Host, Interface, Link, Rack, Route, Site, Subnet};
use routing::Router;

pub type Error = serde_saphyr::ser::Error;

/// The YAML, in which names and MACs are text to parsers of YAML 1.1 too.
pub fn render(host: &Host, site: &Site) -> Result<String, Error> {
    let interfaces = host.parents_first();
    let mut router = Router::new(host, site);
    let mut nameservers = dns::nameservers(host, &interfaces, site);
    let mut network = Network { version: 2, ..Network::default() };
    for &one in &interfaces {
        let section = match one.kind {
            InterfaceKind::Physical => &mut network.ethernets,
            InterfaceKind::Bond => &mut network.bonds,
            InterfaceKind::Vlan => &mut network.vlans,
            InterfaceKind::Bridge => &mut network.bridges,
            InterfaceKind::Unknown => continue,
        };
        let device = Device {
            mtu: one.mtu,
            accept_ra: one.options.accept_ra,
            addresses: one.assigned().filter_map(address).collect(),
            dhcp4: has_dhcp(one, false),
            dhcp6: has_dhcp(one, true),
            routing: router.route(one),
            nameservers: nameservers.remove(&one.id),
            ..bare_device(one, &interfaces)
        };
        section.insert(&one.name, device);
    }
    serde_saphyr::to_string(&Document { network })
}

fn address((link, subnet): (&Link, &Subnet)) -> Option<String> {
    IpNet::new(link.address?, subnet.cidr.prefix_len()).ok().map(|address| address.to_string())
}

/// A DHCP link without a subnet asks in both families.
fn has_dhcp(one: &Interface, is_ipv6: bool) -> bool {
    let mut links = one.links.iter().filter(|link| link.mode == LinkMode::Dhcp);
    links.any(|link| link.subnet.as_ref().is_none_or(|subnet| subnet.is_ipv6() == is_ipv6))
}

/// What depends on the interface's kind.
fn bare_device<'a>(one: &'a Interface, enabled: &[&'a Interface]) -> Device<'a> {
    // Netplan refuses a member that it has no entry for.
    let parents = enabled.iter().filter(|other| one.parents.contains(&other.name));
    let mut parents: Vec<&str> = parents.map(|parent| parent.name.as_str()).collect();
    parents.sort_unstable();

    let (mut device, options) = (Device::default(), &one.options);
    match one.kind {
        InterfaceKind::Physical | InterfaceKind::Unknown => {
            device.r#match = Some(Match { macaddress: &one.mac });
            device.set_name = Some(&one.name);
        }
        InterfaceKind::Vlan => (device.id, device.link) = (one.vid, parents.pop()),
        InterfaceKind::Bond => {
            (device.macaddress, device.interfaces) = (Some(one.mac.as_str()), parents);
            let mode = options.bond_mode.as_deref();
            let suits = |needed| mode.is_none_or(|mode| mode == needed);
            device.parameters = Parameters {
                mode,
                mii_monitor_interval: options.bond_miimon,
                up_delay: options.bond_updelay,
                down_delay: options.bond_downdelay,
                transmit_hash_policy: options.bond_xmit_hash_policy.as_deref(),
                lacp_rate: options.bond_lacp_rate.as_deref().filter(|_| suits("802.3ad")),
                gratuitous_arp: options.bond_num_grat_arp.filter(|_| suits("active-backup")),
                ..Parameters::default()
            };
        }
        InterfaceKind::Bridge => {
            (device.macaddress, device.interfaces) = (Some(one.mac.as_str()), parents);
            device.parameters.stp = options.bridge_stp;
            device.parameters.forward_delay = options.bridge_fd;
            if options.bridge_type.as_deref() == Some("ovs") {
                (device.openvswitch, device.optional) = (Some(OpenVswitch {}), Some(false));
            }
        }
    }
    // The boot does not wait for a disconnected interface.
    if one.vid.is_none() {
        device.optional = Some(true);
    }
    device
}
