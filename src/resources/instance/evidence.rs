//! Holds a configuration against what MAAS shows of a machine's deployment and links.
//!
//! `None` means that MAAS does not show it. A difference reads as "X, but it has Y".

use std::collections::BTreeMap;

use super::params::NetworkInterface;
use super::wiring;
use crate::prelude::*;

/// Whether a deployment of the image `name` can have led to the machine's.
pub fn has_image(machine: &api::Machine, name: &str) -> Option<bool> {
    let api::Machine { osystem, distro_series: series, hwe_kernel, .. } = machine;
    if series.is_empty() {
        return None;
    }
    let (system, release) = name.split_once('/').unwrap_or((osystem, name));
    if system != osystem {
        return Some(false);
    }
    // The name of a system alone stands for its latest release.
    if release == series || release == osystem {
        return Some(true);
    }
    if osystem != "ubuntu" {
        return Some(series.starts_with(release));
    }
    // Only the name of its kernel, such as `ga-24.04`, shows the number of an Ubuntu release.
    if !release.starts_with(|first: char| first.is_ascii_digit()) {
        return Some(false);
    }
    hwe_kernel.split('-').nth(1).map(|number| number == release)
}

pub fn has_kernel(machine: &api::Machine, name: &str) -> Option<bool> {
    (!machine.hwe_kernel.is_empty()).then(|| machine.hwe_kernel == name)
}

pub fn syncs(machine: &api::Machine) -> Option<bool> {
    machine.enable_hw_sync.filter(|_| is_running(machine))
}

/// A machine without disks runs from memory whatever was asked for.
pub fn is_ephemeral(machine: &api::Machine) -> Option<bool> {
    (is_running(machine) && !machine.blockdevice_set.is_empty()).then_some(machine.ephemeral_deploy)
}

fn is_running(machine: &api::Machine) -> bool {
    matches!(machine.status, api::Status::Deploying | api::Status::Deployed)
}

/// Whether MAAS shows all that `want` asks for, be it the same or not.
pub fn reveals(want: &api::DeployParams, machine: &api::Machine) -> bool {
    want.user_data.is_none()
        && want.distro_series.as_ref().is_none_or(|name| has_image(machine, name).is_some())
        && want.hwe_kernel.as_ref().is_none_or(|name| has_kernel(machine, name).is_some())
        && is_running(machine)
}

pub fn against_deployment(want: &api::DeployParams, machine: &api::Machine) -> Vec<String> {
    let mut differences = Vec::new();
    let mut differs = |key: &str, wanted: &dyn std::fmt::Debug, held: &dyn std::fmt::Debug| {
        differences.push(format!("{key} = {wanted:?}, but it has {held:?}"));
    };
    if let Some(name) = &want.distro_series
        && has_image(machine, name) == Some(false)
    {
        differs("distro_series", name, &format!("{}/{}", machine.osystem, machine.distro_series));
    }
    if let Some(name) = &want.hwe_kernel
        && has_kernel(machine, name) == Some(false)
    {
        differs("hwe_kernel", name, &machine.hwe_kernel);
    }
    for (key, values) in [
        ("enable_hw_sync", want.enable_hw_sync.zip(syncs(machine))),
        ("ephemeral", want.ephemeral.zip(is_ephemeral(machine))),
    ] {
        if let Some((wanted, held)) = values.filter(|(wanted, held)| wanted != held) {
            differs(key, &wanted, &held);
        }
    }
    differences
}

pub fn against_links(blocks: &[NetworkInterface], machine: &api::Machine) -> Vec<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_goes_by_every_name_that_maas_deploys_it_by() {
        let running = |osystem: &str, series: &str, kernel: &str| api::Machine {
            osystem: osystem.into(),
            distro_series: series.into(),
            hwe_kernel: kernel.into(),
            ..api::Machine::default()
        };
        let jammy = running("ubuntu", "jammy", "hwe-22.04-edge");
        let centos = running("centos", "centos70", "");
        for (machine, same, other) in [
            (
                &jammy,
                "jammy ubuntu/jammy 22.04 ubuntu/22.04 ubuntu",
                "noble jam 24.04 custom/jammy",
            ),
            (&centos, "centos70 centos7 centos centos/centos7", "centos8 rhel/centos70 jammy"),
        ] {
            same.split(' ').for_each(|it| assert_eq!(has_image(machine, it), Some(true), "{it}"));
            other.split(' ').for_each(|it| assert_eq!(has_image(machine, it), Some(false), "{it}"));
        }
        assert_eq!(has_image(&running("", "", ""), "jammy"), None);
        assert_eq!(has_image(&running("ubuntu", "jammy", ""), "22.04"), None);
    }
}
