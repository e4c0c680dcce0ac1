//! Compares `network_interfaces` with the links that a machine has.

use std::collections::BTreeMap;

use super::params::NetworkInterface;
use super::wiring;
use crate::prelude::*;

/// Each difference reads as "X, but it has Y".
pub fn differences(blocks: &[NetworkInterface], machine: &api::Machine) -> Vec<String> {
    let (mut differences, mut by_nic) = (Vec::new(), BTreeMap::new());
    for block in blocks {
        let name = block.name.as_deref().unwrap_or_default();
        match wiring::interface(machine, name) {
            Ok(nic) => by_nic.entry(nic.id).or_insert((nic, Vec::new())).1.push(block),
            Err(_) => {
                let names = Vec::from_iter(machine.interface_set.iter().map(|nic| &nic.name));
                differences.push(format!("the interface {name:?}, but it has {names:?}"));
            }
        }
    }
    for (nic, mut wanted) in by_nic.into_values() {
        wanted.retain(|block| block.subnet_cidr.as_ref().is_some_and(|cidr| !cidr.is_empty()));
        // The block that says most picks first, or a vaguer one might take its only match.
        wanted.sort_by_key(|block| (address(block).is_none(), !block.default_gateway));
        let held = Vec::from_iter(nic.links.iter().filter(|link| link.mode != LinkMode::LinkUp));
        let mut free = held.clone();
        let all_met = wanted.iter().all(|block| {
            let found = free.iter().position(|link| is_link(machine, block, link));
            found.map(|index| free.remove(index)).is_some()
        });
        if !all_met || !free.is_empty() {
            let wanted = list(wanted.iter().map(|block| {
                let subnet = block.subnet_cidr.as_deref().unwrap_or_default();
                (address(block), subnet, block.default_gateway)
            }));
            let held = list(held.iter().map(|link| {
                let subnet = link.subnet.as_ref().map_or("any subnet", |subnet| &subnet.cidr);
                (link.ip_address.clone(), subnet, is_gateway(machine, link))
            }));
            differences.push(format!("{} with {wanted}, but it has {held}", nic.name));
        }
    }
    differences
}

fn address(block: &NetworkInterface) -> Option<String> {
    block.ip_address.as_ref().and_then(Ip::address).map(|ip| ip.to_string())
}

/// The running host has its address whichever way MAAS came to give it, so the mode is no matter.
fn is_link(machine: &api::Machine, block: &NetworkInterface, link: &api::Link) -> bool {
    let reference = block.subnet_cidr.as_deref().unwrap_or_default();
    let network = |cidr: &str| cidr.parse::<ipnet::IpNet>().ok().map(|net| net.trunc());
    let is_subnet = |subnet: &api::Subnet| {
        subnet.id.to_string() == reference
            || network(reference).is_some_and(|wanted| Some(wanted) == network(&subnet.cidr))
    };
    let held = link.ip_address.as_ref().and_then(|ip| ip.parse().ok());
    link.subnet.as_ref().is_some_and(is_subnet)
        && block.ip_address.as_ref().and_then(Ip::address).is_none_or(|ip| Some(ip) == held)
        && (!block.default_gateway || is_gateway(machine, link))
}

/// Whether the default route goes by this link, be it by somebody's choice or by MAAS's.
fn is_gateway(machine: &api::Machine, link: &api::Link) -> bool {
    let own = link.subnet.as_ref().and_then(|subnet| subnet.gateway_ip.as_ref());
    let api::DefaultGateways { ipv4, ipv6 } = &machine.default_gateways;
    [ipv4, ipv6].into_iter().any(|gateway| match gateway.link_id {
        Some(id) => id == link.id,
        None => own.is_some() && own == gateway.gateway_ip.as_ref(),
    })
}

/// Words for links, each given as its address, its subnet and whether it is a default gateway.
fn list<'a>(links: impl Iterator<Item = (Option<String>, &'a str, bool)>) -> String {
    let words = Vec::from_iter(links.map(|(address, subnet, is_gateway)| {
        let gateway = if is_gateway { " (default gateway)" } else { "" };
        format!("{} in {subnet}{gateway}", address.as_deref().unwrap_or("an address"))
    }));
    if words.is_empty() { "no link".to_owned() } else { words.join(" and ") }
}
