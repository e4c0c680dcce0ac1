//! Finds the interfaces that `network_interfaces` names, and the wiring that it asks of each.

use std::collections::BTreeMap;
use std::net::IpAddr;

use fleet::allocations::{Wire, Wiring};

use super::params::NetworkInterface;
use crate::prelude::*;
use crate::shared::interfaces::master;
use crate::shared::machines::label;

/// The boot NIC, or the bond or bridge that it is part of.
fn boot_interface(machine: &api::Machine) -> Option<&api::Interface> {
    let above = |nic: &&api::Interface| master(&machine.interface_set, nic);
    let boot = machine.boot_interface.as_ref()?.id;
    let boot = machine.interface_set.iter().find(|nic| nic.id == boot);
    std::iter::successors(boot, above).take(machine.interface_set.len()).last()
}

/// The address to reach the machine at: IPv4 first, then the default gateway's link, then the
/// boot interface's.
pub fn primary_address(machine: &api::Machine) -> Option<String> {
    let (boot, gateways) = (boot_interface(machine).map(|nic| nic.id), machine.gateway_links());
    let links =
        machine.interface_set.iter().flat_map(|nic| nic.links.iter().map(move |l| (nic, l)));
    let ranked = links.filter_map(|(nic, link)| {
        let address: IpAddr = link.ip_address.as_ref()?.parse().ok()?;
        Some((address.is_ipv6(), !gateways.contains(&link.id), Some(nic.id) != boot, address))
    });
    let linked = ranked.min().map(|(.., address)| address.to_string());
    linked.or_else(|| machine.ip_addresses.first().cloned())
}

/// The subnet of each block, so that a wrong one is found before a machine is allocated.
pub async fn subnets(
    cx: &Context,
    blocks: &[NetworkInterface],
) -> Result<Vec<Option<api::Subnet>>> {
    let mut subnets = Vec::new();
    for block in blocks {
        subnets.push(match block.subnet_cidr.as_ref().filter(|cidr| !cidr.is_empty()) {
            Some(cidr) => Some(to::Subnet::get(cx, cidr).await?),
            None => None,
        });
    }
    Ok(subnets)
}

/// The wiring that the blocks ask for, by interface id.
pub async fn wanted(
    cx: &Context,
    blocks: &[NetworkInterface],
    machine: &api::Machine,
) -> Result<BTreeMap<InterfaceId, Wiring>> {
    let mut wirings = BTreeMap::new();
    for (block, subnet) in blocks.iter().zip(subnets(cx, blocks).await?) {
        let nic = interface(machine, block.name.as_deref().unwrap_or_default())?;
        let vlan = subnet.as_ref().map(|subnet| subnet.vlan.id);
        let wiring = wirings.entry(nic.id).or_insert(Wiring { vlan, links: Vec::new() });
        if wiring.vlan != vlan {
            let detail = format!("The blocks for {} name subnets on different VLANs.", nic.name);
            return Err(Diagnostic::error("An interface is on one VLAN only", detail));
        }
        let address = block.ip_address.as_ref().and_then(Ip::address).map(|ip| ip.to_string());
        wiring.links.extend(subnet.map(|subnet| Wire {
            mode: if address.is_some() { LinkMode::Static } else { LinkMode::Auto },
            subnet: Some(subnet.id),
            address,
            gateway: block.default_gateway,
        }));
        wiring.links.sort();
    }
    Ok(wirings)
}

pub fn interface<'a>(machine: &'a api::Machine, name: &str) -> Result<&'a api::Interface> {
    let (all, mac) = (&machine.interface_set, api::parse_mac(name));
    let is_it = |nic: &&api::Interface| {
        nic.id.to_string() == name
            || (nic.r#type == InterfaceKind::Physical && Some(&nic.mac_address) == mac.as_ref())
    };
    let found = match name {
        "" => boot_interface(machine),
        _ => all.iter().find(|nic| nic.name == name).or_else(|| all.iter().find(is_it)),
    };
    found.ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(|nic| nic.name.as_str())).join(", ");
        let wanted = if name.is_empty() { "to boot from".into() } else { format!("{name:?}") };
        let detail =
            format!("Machine {} has no interface {wanted}. It has {names}.", label(machine));
        Diagnostic::error("Unknown interface", detail)
    })
}
