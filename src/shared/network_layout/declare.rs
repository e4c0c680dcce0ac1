//! Translates the four maps for the planner.

use std::collections::BTreeSet;

use layout::network::declared::{self, Declared, Entry};
use layout::network::{Fields, Options};
use plugin::model::Attr;

use super::model::Match;
use super::{Bond, Bridge, Ethernet, Network, VlanInterface};
use crate::prelude::*;

/// An entry with what every kind of interface has.
macro_rules! entry {
    ($kind:ident, $it:expr) => {{
        let options = Options { accept_ra: $it.accept_ra, ..Options::default() };
        let tags = $it.tags.as_ref().map(|all| distinct(all.plain()));
        Entry {
            kind: InterfaceKind::$kind,
            fields: Fields { mtu: $it.mtu, tags, options, ..Fields::default() },
            addresses: distinct($it.addresses.iter().map(|it| (it.0, it.1))),
            auto: distinct($it.auto.iter().map(Ref::spelling)),
            dhcp: $it.dhcp,
            default_gateway: Some($it.default_gateway),
            fabric: $it.fabric.as_ref().map(Ref::spelling),
            vid: $it.vid,
            ..Entry::default()
        }
    }};
}

fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Vec::from_iter(BTreeSet::from_iter(items))
}

impl Network {
    pub fn declared(&self) -> Declared {
        let ethernets = self.ethernets.iter().map(|(key, it)| (key.clone(), it.entry()));
        let bonds = self.bonds.iter().map(|(key, it)| (key.clone(), it.entry()));
        let vlans = self.vlans.iter().map(|(key, it)| (key.clone(), it.entry()));
        let bridges = self.bridges.iter().map(|(key, it)| (key.clone(), it.entry()));
        Declared(ethernets.chain(bonds).chain(vlans).chain(bridges).collect())
    }
}

impl Match {
    fn declared(&self) -> declared::Match {
        declared::Match {
            mac_address: self.mac_address.as_ref().map(Attr::plain),
            name: self.name.as_ref().map(Attr::plain),
            boot: self.boot,
            vendor: self.vendor.as_ref().map(Attr::plain),
            product: self.product.as_ref().map(Attr::plain),
            min_speed: self.min_speed,
            tags: distinct(self.tags.iter().flat_map(Attr::plain)),
            index: self.index.and_then(|index| index.try_into().ok()),
        }
    }
}

impl Ethernet {
    pub fn matches(&self) -> declared::Match {
        self.r#match.as_ref().map(Match::declared).unwrap_or_default()
    }

    fn entry(&self) -> Entry {
        let mut entry = entry!(Physical, self);
        entry.matches = self.matches();
        (entry.fields.link_speed, entry.fields.link_connected) =
            (self.link_speed, self.link_connected);
        entry
    }
}

impl Bond {
    fn entry(&self) -> Entry {
        let mut entry = entry!(Bond, self);
        entry.parents = distinct(self.interfaces.plain());
        entry.fields.mac = self.mac_address.as_ref().map(Attr::plain);
        (entry.fields.link_speed, entry.fields.link_connected) =
            (self.link_speed, self.link_connected);
        entry.fields.options = Options {
            bond_mode: self.mode.clone(),
            bond_lacp_rate: self.bond_lacp_rate.clone(),
            bond_xmit_hash_policy: self.bond_xmit_hash_policy.clone(),
            bond_miimon: self.bond_miimon,
            bond_updelay: self.bond_updelay,
            bond_downdelay: self.bond_downdelay,
            bond_num_grat_arp: self.bond_num_grat_arp,
            ..entry.fields.options
        };
        entry
    }
}

impl VlanInterface {
    fn entry(&self) -> Entry {
        Entry { parents: Vec::from_iter(self.link.clone()), id: self.id, ..entry!(Vlan, self) }
    }
}

impl Bridge {
    fn entry(&self) -> Entry {
        let mut entry = entry!(Bridge, self);
        entry.parents = distinct(self.interfaces.plain());
        entry.fields.mac = self.mac_address.as_ref().map(Attr::plain);
        entry.fields.options = Options {
            bridge_type: self.bridge_type.clone(),
            bridge_stp: self.bridge_stp,
            bridge_fd: self.bridge_fd,
            ..entry.fields.options
        };
        entry
    }
}
