//! The VLAN and links of one interface, as an instance finds them, wants them and puts them back.

use layout::network::{self, Layout, Parts, Refusal, Wanted, WantedLink};
use maas::{Interface, InterfaceKind, Link, LinkId, LinkMode, Machine, SubnetId, VlanId};
use serde::{Deserialize, Serialize};

use super::Swap;
use crate::{Failure, MachineGuard, Observed, Request};

pub type WiringFailure = Failure<Refusal>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    /// `None` is disconnected.
    pub vlan: Option<VlanId>,
    pub links: Vec<Wire>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Wire {
    pub mode: LinkMode,
    pub subnet: Option<SubnetId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gateway: bool,
}

/// The links of an interface, without the placeholder that MAAS adds by itself.
fn wires<'a>(machine: &Machine, nic: &'a Interface) -> Vec<(Wire, &'a Link)> {
    let wire = |link: &'a Link| {
        let wire = Wire {
            mode: link.mode,
            subnet: link.subnet.as_ref().map(|subnet| subnet.id),
            address: link.ip_address.clone().filter(|_| link.mode == LinkMode::Static),
            gateway: machine.gateway_links().contains(&link.id),
        };
        (wire, link)
    };
    let is_real = |link: &&Link| link.mode != LinkMode::LinkUp || link.subnet.is_some();
    nic.links.iter().filter(is_real).map(wire).collect()
}

impl Wiring {
    pub fn of(machine: &Machine, nic: &Interface) -> Self {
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

/// Whether a wiring without links leaves the interface's VLAN alone. A bond or a bridge decides that
/// of its parents, and a VLAN interface, or a bridge on one, cannot be disconnected.
fn keeps_vlan(now: &Layout, one: &network::Interface, wiring: &Wiring) -> bool {
    let is_tagged = now.parents(one).chain([one]).any(|it| it.kind == InterfaceKind::Vlan);
    wiring.links.is_empty()
        && (now.master(one.handle).is_some() || is_tagged && wiring.vlan.is_none())
}

/// Gives each of the machine's interfaces its wiring. Links that are right already stay.
pub async fn apply_wirings(
    guard: &MachineGuard,
    machine: &Machine,
    wirings: &[(&Interface, Wiring)],
) -> Result<(), WiringFailure> {
    if wirings.is_empty() {
        return Ok(());
    }
    let ask = |now: &Observed| {
        let mut wanted = Wanted::default();
        let mut owned =
            Parts { unlinks_first: true, links_under_bridges: true, ..Parts::default() };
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
            let one = now.layout.get(nic.id).ok_or(Refusal::Gone)?;
            let vlan = (!keeps_vlan(&now.layout, one, wiring)).then_some(wiring.vlan);
            wanted.entry(one, |it| (it.fields.vlan, it.links) = (vlan, links.collect()));
            owned.links.extend(held.iter().map(|(_, link)| link.id));
        }
        Ok(Request::parts(wanted, owned))
    };
    guard.reconcile(&ask, &mut |_| ()).await.map(drop)
}

/// Makes these links default gateways again. One that is gone is skipped.
pub(crate) async fn choose_gateways(
    guard: &MachineGuard,
    links: &[LinkId],
) -> Result<(), WiringFailure> {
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
    guard.reconcile(&ask, &mut |_| ()).await.map(drop)
}
