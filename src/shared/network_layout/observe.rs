//! Shows what MAAS has as the four maps.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use layout::network::declared::{Pin, primary_address};
use layout::network::is_placeholder;

use super::address::Address;
use super::{Bond, Bridge, Ethernet, Network, VlanInterface};
use crate::prelude::*;
use crate::shared::interfaces::master;
use crate::shared::interfaces::references::Tag;

/// A machine's interfaces, and which keys stand for its NICs.
#[derive(Clone)]
pub struct Seen {
    pub interfaces: Vec<api::Interface>,
    /// The links that are default gateways.
    pub gateways: Vec<LinkId>,
    pub boot: Option<InterfaceId>,
    /// The NICs that have a key, whatever their names are now.
    pub keys: BTreeMap<InterfaceId, String>,
}

/// How much the maps say.
#[derive(Clone, Copy)]
pub enum Detail<'a> {
    /// Every value, to compare with a configuration. That gives `default_gateway` to these keys, if
    /// it is known.
    Full(Option<&'a BTreeSet<String>>),
    /// What a person would write: nothing that follows from the rest, or that MAAS measures.
    Brief,
}

/// An interface as it is built.
#[derive(Model)]
pub struct Built {
    /// Assigned by MAAS.
    pub id: NumericId<InterfaceId>,
    /// Its MAC.
    pub mac_address: String,
    /// Database id of its VLAN, or 0 for none.
    pub vlan: u64,
    /// Its static addresses and those that MAAS has assigned, IPv4 first.
    pub addresses: Vec<String>,
}

fn address(link: &api::Link) -> Option<IpAddr> {
    link.ip_address.as_ref()?.parse().ok()
}

fn assigned(one: &api::Interface) -> BTreeSet<IpAddr> {
    let links = one.links.iter().filter(|it| matches!(it.mode, LinkMode::Static | LinkMode::Auto));
    links.filter_map(address).collect()
}

/// Builds a `$type` from `$own` and from what every kind of interface has.
macro_rules! interface {
    ($type:ident, $seen:expr, $one:expr, $detail:expr, { $($own:tt)* }) => {{
        let of_mode = |mode| $one.links.iter().filter(move |link| link.mode == mode);
        let statics = of_mode(LinkMode::Static).filter_map(address).map(|it| Address(it, None));
        let subnets = of_mode(LinkMode::Auto).filter_map(|link| link.subnet.as_ref());
        let vlan = $one.vlan.as_ref().filter(|_| $seen.shows_vlan($one, $detail));
        $type {
            addresses: Set(Vec::from_iter(BTreeSet::from_iter(statics))),
            auto: Set(subnets.map(|it| Ref::named(&it.cidr, it.id, [it.name.clone()])).collect()),
            dhcp: of_mode(LinkMode::Dhcp).next().is_some(),
            default_gateway: $seen.has_gateway($one, $detail),
            mtu: $one.params.mtu,
            tags: Some(Set($one.tags.iter().cloned().map(Tag::new).collect()))
                .filter(|tags| !tags.is_empty()),
            accept_ra: $one.params.accept_ra,
            fabric: vlan.map(|vlan| Ref::named(&vlan.fabric, vlan.fabric_id, [])),
            vid: vlan.map(|vlan| vlan.vid),
            $($own)*
        }
    }};
}

impl Seen {
    /// With the keys of those `pins` whose NICs are there.
    pub fn new(machine: &api::Machine, pins: &[Pin]) -> Self {
        let boot = machine.boot_interface.as_ref().map(|nic| nic.id);
        Self::of(machine.interface_set.clone(), machine.gateway_links(), boot, pins)
    }

    pub fn of(
        interfaces: Vec<api::Interface>,
        gateways: Vec<LinkId>,
        boot: Option<InterfaceId>,
        pins: &[Pin],
    ) -> Self {
        let nics = fleet::nics(&interfaces, boot);
        let keys = pins.iter().filter_map(|pin| Some((pin.find(&nics)?.id, pin.key.clone())));
        Self { keys: keys.collect(), interfaces, gateways, boot }
    }

    /// With each NIC under its own name.
    pub fn with_every_nic(machine: &api::Machine) -> Self {
        let nics = fleet::nics(&machine.interface_set, None).into_iter();
        Self { keys: nics.map(|nic| (nic.id, nic.name)).collect(), ..Self::new(machine, &[]) }
    }

    fn key<'a>(&'a self, one: &'a api::Interface) -> &'a String {
        self.keys.get(&one.id).unwrap_or(&one.name)
    }

    /// The interfaces that are in the maps.
    fn shown(&self) -> impl Iterator<Item = (&String, &api::Interface)> {
        let is_shown = |one: &&api::Interface| match one.r#type {
            InterfaceKind::Physical => self.keys.contains_key(&one.id),
            kind => kind != InterfaceKind::Unknown,
        };
        self.interfaces.iter().filter(is_shown).map(|one| (self.key(one), one))
    }

    fn parents<'a>(&'a self, of: &'a api::Interface) -> impl Iterator<Item = &'a api::Interface> {
        self.interfaces.iter().filter(|one| of.parents.contains(&one.name))
    }

    fn shows_vlan(&self, one: &api::Interface, detail: Detail) -> bool {
        matches!(detail, Detail::Full(_))
            || one.r#type != InterfaceKind::Vlan
                && master(&self.interfaces, one).is_none()
                && self.parents(one).all(|parent| parent.r#type != InterfaceKind::Vlan)
                && one.links.iter().all(|it| !matches!(it.mode, LinkMode::Static | LinkMode::Auto))
    }

    /// An interface with the gateway of one of its two address families fits neither value. It is
    /// shown as the one that is not configured, so that the plan repairs it.
    fn has_gateway(&self, one: &api::Interface, detail: Detail) -> bool {
        let families = |is_it: &dyn Fn(&api::Link) -> bool| {
            let subnets =
                one.links.iter().filter(|it| is_it(it)).filter_map(|it| it.subnet.as_ref());
            let routed = subnets.filter(|subnet| subnet.gateway_ip.is_some());
            BTreeSet::from_iter(routed.map(|subnet| subnet.cidr.contains(':')))
        };
        let chosen = families(&|link| self.gateways.contains(&link.id));
        let possible = families(&|link| matches!(link.mode, LinkMode::Static | LinkMode::Auto));
        match detail {
            _ if chosen.is_empty() => false,
            _ if chosen == possible => true,
            Detail::Full(Some(configured)) => !configured.contains(self.key(one)),
            _ => false,
        }
    }

    pub fn network(&self, detail: Detail) -> Network {
        let (mut network, is_full) = (Network::default(), matches!(detail, Detail::Full(_)));
        for (key, one) in self.shown() {
            let (key, params) = (key.clone(), &one.params);
            let mut parents = self.parents(one).map(|parent| self.key(parent).clone());
            let is_inherited = self.parents(one).any(|it| it.mac_address == one.mac_address);
            let mac_address = (is_full || !is_inherited).then(|| Mac::new(one.mac_address.clone()));
            let link_speed = is_full.then_some(one.link_speed);
            let link_connected = is_full.then_some(one.link_connected);
            match one.r#type {
                InterfaceKind::Bond => {
                    let bond = interface!(Bond, self, one, detail, {
                        interfaces: Set(parents.collect()),
                        mode: params.bond_mode.clone(),
                        bond_lacp_rate: params.bond_lacp_rate.clone(),
                        bond_xmit_hash_policy: params.bond_xmit_hash_policy.clone(),
                        bond_miimon: params.bond_miimon,
                        bond_updelay: params.bond_updelay,
                        bond_downdelay: params.bond_downdelay,
                        bond_num_grat_arp: params.bond_num_grat_arp,
                        mac_address,
                        link_speed,
                        link_connected,
                    });
                    network.bonds.insert(key, bond);
                }
                InterfaceKind::Vlan => {
                    let (link, id) = (parents.next(), one.vlan.as_ref().map(|vlan| vlan.vid));
                    let vlan = interface!(VlanInterface, self, one, detail, { link, id });
                    network.vlans.insert(key, vlan);
                }
                InterfaceKind::Bridge => {
                    let bridge = interface!(Bridge, self, one, detail, {
                        interfaces: Set(parents.collect()),
                        bridge_type: params.bridge_type.clone(),
                        bridge_stp: params.bridge_stp,
                        bridge_fd: params.bridge_fd,
                        mac_address,
                    });
                    network.bridges.insert(key, bridge);
                }
                InterfaceKind::Physical | InterfaceKind::Unknown => {
                    let nic = interface!(Ethernet, self, one, detail, {
                        r#match: None,
                        link_speed,
                        link_connected,
                    });
                    network.ethernets.insert(key, nic);
                }
            }
        }
        network
    }

    /// What differs from the keys and their `pins`, and what the maps cannot show, in a sentence.
    pub fn hidden_drift(&self, pins: &[Pin]) -> Option<String> {
        self.interfaces.iter().find_map(|one| {
            let (name, mac) = (&one.name, &one.mac_address);
            if is_placeholder(name, mac) {
                return Some(format!("An interrupted run left the placeholder NIC {name}."));
            }
            let key = self.keys.get(&one.id)?;
            let pin = pins.iter().find(|pin| pin.key == *key)?;
            match pin.matches.mac_address.as_ref().filter(|wanted| *wanted != mac) {
                Some(wanted) => Some(format!("{key} has the MAC {mac}, not {wanted}.")),
                None => (key != name).then(|| format!("The NIC {mac} is named {name}, not {key}.")),
            }
        })
    }

    pub fn built(&self) -> BTreeMap<String, Built> {
        let built = |one: &api::Interface| Built {
            id: NumericId(one.id),
            mac_address: one.mac_address.clone(),
            vlan: one.vlan_id().map_or(0, Into::into),
            addresses: assigned(one).iter().map(ToString::to_string).collect(),
        };
        self.shown().map(|(key, one)| (key.clone(), built(one))).collect()
    }

    pub fn primary_address(&self) -> Option<String> {
        let boot = self.interfaces.iter().find(|one| Some(one.id) == self.boot);
        let masters = std::iter::successors(boot, |one| master(&self.interfaces, one));
        let boot = masters.take(self.interfaces.len()).last().map(|top| top.id);
        let all = self.shown().flat_map(|(key, one)| {
            let (is_gateway, is_boot) =
                (self.has_gateway(one, Detail::Brief), Some(one.id) == boot);
            assigned(one).into_iter().map(move |it| (it, is_gateway, is_boot, key.as_str()))
        });
        primary_address(all).map(|address| address.to_string())
    }
}
