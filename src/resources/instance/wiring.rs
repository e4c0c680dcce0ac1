//! The VLAN and links of one interface, as an instance finds them, wants them and puts them back.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::describe;
use super::originals::Swap;
use super::params::NetworkInterface;
use crate::prelude::*;
use crate::shared::interfaces::{explain, master};
use fleet::{Failure, MachineGuard, Observed, Request};
use layout::network::{Parts, Wanted, WantedLink};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    /// `None` is disconnected.
    pub vlan: Option<VlanId>,
    pub links: Vec<Wire>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wire {
    mode: LinkMode,
    subnet: Option<SubnetId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    address: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    gateway: bool,
}

/// The links of an interface, without the placeholder that MAAS adds by itself.
fn wires<'a>(machine: &api::Machine, nic: &'a api::Interface) -> Vec<(Wire, &'a api::Link)> {
    let wire = |link: &'a api::Link| {
        let wire = Wire {
            mode: link.mode,
            subnet: link.subnet.as_ref().map(|subnet| subnet.id),
            address: link.ip_address.clone().filter(|_| link.mode == LinkMode::Static),
            gateway: machine.gateway_links().contains(&link.id),
        };
        (wire, link)
    };
    let is_real = |link: &&api::Link| link.mode != LinkMode::LinkUp || link.subnet.is_some();
    nic.links.iter().filter(is_real).map(wire).collect()
}

impl Wiring {
    pub fn of(machine: &api::Machine, nic: &api::Interface) -> Self {
        let mut links = Vec::from_iter(wires(machine, nic).into_iter().map(|(wire, _)| wire));
        links.sort();
        Self { vlan: nic.vlan_id(), links }
    }

    /// Whether this is somewhere on the way between two wirings, and so nobody else's work.
    fn is_between(&self, one: &Self, other: &Self) -> bool {
        let is_theirs =
            |wire: &Wire| wire.mode == LinkMode::LinkUp || one.has(wire) || other.has(wire);
        [one.vlan, other.vlan].contains(&self.vlan) && self.links.iter().all(is_theirs)
    }

    /// This wiring without the instance's part in it. What others have changed since stays.
    pub fn undone(&self, Swap { found, given }: &Swap<Self>) -> Self {
        if self.is_between(found, given) {
            return found.clone();
        }
        let mut undone = self.clone();
        undone.links.retain(|wire| !given.has(wire) || found.has(wire));
        if undone != *self && self.vlan == found.vlan {
            let taken = found.links.iter().filter(|wire| !given.has(wire) && !self.has(wire));
            undone.links.extend(taken.cloned());
        }
        undone
    }

    /// The static addresses in this wiring that the instance gave it.
    pub fn given_addresses(&self, Swap { found, given }: &Swap<Self>) -> Vec<String> {
        let ours = self.links.iter().filter(|wire| given.has(wire) && !found.has(wire));
        ours.filter_map(|wire| wire.address.clone()).collect()
    }

    /// Whether it has this link, as the default gateway or not.
    fn has(&self, wire: &Wire) -> bool {
        self.links.iter().any(|it| Wire { gateway: wire.gateway, ..it.clone() } == *wire)
    }

    /// This wiring with only the links that `other` has too.
    pub fn shared_with(&self, other: &Self) -> Self {
        let links = self.links.iter().filter(|wire| other.has(wire));
        Self { vlan: self.vlan, links: links.cloned().collect() }
    }
}

/// Gives each of the machine's interfaces its wiring. Links that are right already stay.
pub async fn apply(
    guard: &MachineGuard,
    machine: &api::Machine,
    wirings: &[(&api::Interface, Wiring)],
) -> Result<(), super::Stop> {
    if wirings.is_empty() {
        return Ok(());
    }
    let ask = |now: &Observed| {
        let mut wanted = Wanted::default();
        let mut owned = Parts { unlinks_first: true, ..Parts::default() };
        for (nic, wiring) in wirings {
            let held = wires(machine, nic);
            // Saying anything about a gateway costs a read, so it is said only where one is involved.
            let has_gateway = held.iter().any(|(wire, _)| wire.gateway);
            let links = wiring.links.iter().map(|wire| WantedLink {
                mode: wire.mode,
                subnet: wire.subnet,
                address: wire.address.as_ref().and_then(|address| address.parse().ok()),
                is_gateway: (wire.gateway || has_gateway).then_some(wire.gateway),
            });
            wanted.entry(still_there(now.layout.get(nic.id))?, |it| {
                (it.fields.vlan, it.links) = (Some(wiring.vlan), links.collect());
            });
            owned.links.extend(held.iter().map(|(_, link)| link.id));
        }
        Ok(Request::parts(wanted, owned))
    };
    guard.reconcile(&ask, &mut |_| ()).await.map(drop).map_err(stop)
}

/// Makes these links default gateways again. One that is gone is skipped.
pub async fn choose_gateways(guard: &MachineGuard, links: &[LinkId]) -> Result<(), super::Stop> {
    let ask = |now: &Observed| {
        let (mut wanted, mut owned) = (Wanted::default(), Parts::default());
        for (on, link) in
            now.layout.links().filter(|(_, it)| it.id.is_some_and(|id| links.contains(&id)))
        {
            wanted.entry(on, |it| {
                it.links.push(WantedLink { is_gateway: Some(true), ..WantedLink::like(link) })
            });
            owned.links.extend(link.id);
        }
        Ok(Request::parts(wanted, owned))
    };
    guard.reconcile(&ask, &mut |_| ()).await.map(drop).map_err(stop)
}

fn stop(failure: Failure<Diagnostic>) -> super::Stop {
    match explain(failure) {
        error if error.is_passing => super::Stop::Interrupted(error),
        error => super::Stop::Failed(error),
    }
}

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
            format!("Machine {} has no interface {wanted}. It has {names}.", describe(machine));
        Diagnostic::error("Unknown interface", detail)
    })
}
