//! A whole network as an operator declares it: by keys, matches and addresses, with no id in it.
//!
//! [`Declared::check`] needs no machine. [`Declared::pick`] finds the NICs, and
//! [`Declared::wanted`] gives what the planner takes. [`Declared::forecast`] says what is certain
//! of the result even while subnets or values are missing.

mod check;
mod forecast;
mod matches;
mod vlans;
mod wanted;

use std::collections::BTreeMap;
use std::net::IpAddr;

use types::{FabricId, InterfaceKind, SubnetId};

pub use forecast::{Forecast, Outlook, primary_address};
pub use matches::{Match, Nic, Picks, Pin};

use super::{Fields, Interface, Layout};

/// The interfaces by key. A key is the name that its interface gets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declared(pub BTreeMap<String, Entry>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub kind: InterfaceKind,
    /// For a NIC.
    pub matches: Match,
    /// Keys.
    pub parents: Vec<String>,
    /// The VID of a VLAN interface.
    pub id: Option<i64>,
    /// Its settings. The name, the VLAN and the parents are left out.
    pub fields: Fields,
    /// Each with its prefix length, if that is given.
    pub addresses: Vec<(IpAddr, Option<u8>)>,
    /// Subnets, as they are written.
    pub auto: Vec<String>,
    pub dhcp: bool,
    /// `None` leaves the gateways of its links as they are.
    pub default_gateway: Option<bool>,
    /// As it is written.
    pub fabric: Option<String>,
    pub vid: Option<i64>,
    /// Whether values are left out because they are not known yet.
    pub is_partial: bool,
}

/// A machine, and the part of MAAS that a declared network refers to.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub layout: Layout,
    pub nics: Vec<Nic>,
    /// What the spellings in [`Entry::auto`] stand for. One that names nothing is left out.
    pub subnets: BTreeMap<String, SubnetId>,
    /// The same for [`Entry::fabric`].
    pub fabrics: BTreeMap<String, FabricId>,
}

/// What is wrong with one entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub key: String,
    /// The entry's argument that is to blame, or `""`.
    pub argument: &'static str,
    pub kind: FaultKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// No machine could have this network.
    Invalid,
    /// The machine lacks the NIC.
    Unmatched,
    /// MAAS lacks a subnet, a VLAN or a fabric, or has it elsewhere.
    Misplaced,
    /// A running host would lose an address that the network does not mean to take.
    Unsafe,
}

impl FaultKind {
    fn at(self, key: &str, argument: &'static str, reason: impl Into<String>) -> Fault {
        Fault { key: key.to_owned(), argument, kind: self, reason: reason.into() }
    }
}

impl Entry {
    fn is_master(&self) -> bool {
        matches!(self.kind, InterfaceKind::Bond | InterfaceKind::Bridge)
    }

    fn parents_argument(&self) -> &'static str {
        if self.kind == InterfaceKind::Vlan { "link" } else { "interfaces" }
    }
}

impl Declared {
    fn children<'a>(&'a self, of: &'a str) -> impl Iterator<Item = (&'a String, &'a Entry)> {
        self.0.iter().filter(move |(_, entry)| entry.parents.iter().any(|parent| parent == of))
    }

    /// The key of the bond or bridge that the interface is part of.
    fn master<'a>(&'a self, of: &'a str) -> Option<&'a str> {
        self.children(of).find(|(_, child)| child.is_master()).map(|(key, _)| key.as_str())
    }

    /// The highest bond or bridge above the interface, or else the interface itself.
    fn top<'a>(&'a self, of: &'a str) -> &'a str {
        let masters = std::iter::successors(Some(of), |key| self.master(key));
        masters.take(self.0.len() + 1).last().unwrap_or(of)
    }

    /// The interface that the machine has for this key already.
    fn held<'a>(&self, key: &str, picks: &Picks, now: &'a Layout) -> Option<&'a Interface> {
        match self.0.get(key)?.kind {
            InterfaceKind::Physical => now.get(picks.of(key)?.id?),
            kind => now.named(key).filter(|held| held.kind == kind),
        }
    }
}
