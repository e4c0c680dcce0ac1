//! What is certain of a declared network before it is built.
//!
//! A plan is made while subnets may be missing and values unknown, and again when they are there.
//! What the first says the second must repeat, so nothing here depends on the planner's steps.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use types::{InterfaceId, InterfaceKind, LinkMode, VlanId};

use super::{Declared, Picks, Survey};
use crate::network::{Interface, Link};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forecast {
    pub interfaces: BTreeMap<String, Outlook>,
    /// The assigned addresses that the machine may lose.
    pub lost: BTreeSet<IpAddr>,
    /// `None` is not certain.
    pub primary_address: Option<Option<IpAddr>>,
}

/// What an interface will have. `None` is not certain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outlook {
    pub id: Option<InterfaceId>,
    pub mac: Option<String>,
    pub vlan: Option<Option<VlanId>>,
    pub addresses: Option<BTreeSet<IpAddr>>,
}

/// IPv4 before IPv6, then that of a default gateway's interface, then that of the interface which
/// the boot NIC is or is part of, then by key. Each address comes with those three facts.
pub fn primary_address<'a>(
    all: impl IntoIterator<Item = (IpAddr, bool, bool, &'a str)>,
) -> Option<IpAddr> {
    let rank = |&(address, is_gateway, is_boot, key): &(IpAddr, bool, bool, &'a str)| {
        (address.is_ipv6(), !is_gateway, !is_boot, key, address)
    };
    all.into_iter().min_by_key(rank).map(|(address, ..)| address)
}

impl Declared {
    pub fn forecast(&self, survey: &Survey, picks: &Picks) -> Forecast {
        let now = &survey.layout;
        let outlook = |key: &String| (key.clone(), self.outlook(key, survey, picks));
        let interfaces = BTreeMap::from_iter(self.0.keys().map(outlook));
        let kept =
            BTreeSet::from_iter(self.0.keys().flat_map(|it| self.addresses(it, survey, picks)));
        let is_ours = |one: &Interface| {
            one.is_master()
                || one.kind == InterfaceKind::Vlan
                || picks.pins.iter().any(|pin| pin.id.is_some() && pin.id == one.handle.id())
        };
        let ours =
            now.links().filter(|(on, _)| is_ours(on)).filter_map(|(_, link)| link.assigned());
        let lost = ours.filter(|address| !kept.contains(address)).collect();
        let primary_address = self.primary(&interfaces, survey, picks);
        Forecast { interfaces, lost, primary_address }
    }

    fn outlook(&self, key: &str, survey: &Survey, picks: &Picks) -> Outlook {
        let Some(entry) = self.0.get(key).filter(|it| !it.is_partial) else {
            return Outlook::default();
        };
        let vlan = self.vlan(key, survey, picks).ok().filter(|_| !self.may_move(key));
        let held = self.held(key, picks, &survey.layout);
        // MAAS cannot move a VLAN interface to another VLAN, so that takes a new one.
        let staying = held.filter(|it| entry.kind != InterfaceKind::Vlan || Some(it.vlan) == vlan);
        let is_built_alike = |key: &str| {
            let held = |key: &str| self.held(key, picks, &survey.layout);
            self.0.get(key).zip(held(key)).is_some_and(|(entry, own)| {
                let parents = entry.parents.iter().map(|parent| Some(held(parent)?.handle));
                let mac = picks.of(key).map(|pin| &pin.mac).or(entry.fields.mac.as_ref());
                !entry.is_partial
                    && parents.collect::<Option<BTreeSet<_>>>().as_ref() == Some(&own.parents)
                    && mac.is_none_or(|mac| *mac == own.mac)
            })
        };
        let keeps_mac = self.under(key).into_iter().chain([key]).all(is_built_alike);
        Outlook {
            id: staying.and_then(|held| held.handle.id()),
            mac: staying.filter(|_| keeps_mac).map(|held| held.mac.clone()),
            vlan,
            addresses: Some(self.addresses(key, survey, picks)),
        }
    }

    /// The static addresses, and those of the AUTO links that stay. A new one has none yet.
    fn addresses(&self, key: &str, survey: &Survey, picks: &Picks) -> BTreeSet<IpAddr> {
        let Some(entry) = self.0.get(key) else { return BTreeSet::new() };
        let held = self.held(key, picks, &survey.layout);
        let automatic = entry.auto.iter().filter_map(|spelling| {
            let subnet = Some(*survey.subnets.get(spelling)?);
            let is_it = |link: &&Link| link.mode == LinkMode::Auto && link.subnet == subnet;
            held?.links.iter().find(is_it)?.address
        });
        entry.addresses.iter().map(|(address, _)| *address).chain(automatic).collect()
    }

    fn primary(
        &self,
        interfaces: &BTreeMap<String, Outlook>,
        survey: &Survey,
        picks: &Picks,
    ) -> Option<Option<IpAddr>> {
        let boot = survey.nics.iter().find(|nic| nic.is_boot).map(|nic| nic.id);
        let boot = picks.pins.iter().find(|pin| boot.is_some() && pin.id == boot);
        let boot = boot.map(|pin| self.top(&pin.key));
        // An interface whose addresses are not known competes with the best that it could have.
        let unknown = BTreeSet::from([IpAddr::from([0, 0, 0, 0])]);
        let all = self.0.iter().flat_map(|(key, entry)| {
            let addresses = interfaces.get(key).and_then(|it| it.addresses.as_ref());
            let (is_gateway, is_boot) = (entry.default_gateway == Some(true), boot == Some(key));
            let each = addresses.unwrap_or(&unknown).iter();
            each.map(move |address| (*address, is_gateway, is_boot, key.as_str()))
        });
        Some(primary_address(all)).filter(|best| best.is_none_or(|it| !it.is_unspecified()))
    }
}
