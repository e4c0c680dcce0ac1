//! What a whole network has made of a machine, and the way back.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use types::{InterfaceId, InterfaceKind, LinkMode, SubnetId, VlanId};

use super::planner::SWAP_PREFIX;
use super::{Fields, Handle, Interface, Layout, Link, Options, Parts};
use super::{Wanted, WantedInterface, WantedLink};

/// Interfaces by their [`identity`]. Ledgers and recovery records store it.
pub type Snapshot = BTreeMap<String, Saved>;

/// The interfaces that were named or changed, as they were found and as they were left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewiring {
    pub before: Snapshot,
    pub after: Snapshot,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    #[serde(rename = "type")]
    kind: InterfaceKind,
    name: String,
    /// Of a NIC, to find it again after another resource has given it a new MAC.
    #[serde(skip_serializing_if = "is_default")]
    id: Option<InterfaceId>,
    /// Of a bond or a bridge.
    #[serde(skip_serializing_if = "is_default")]
    mac: String,
    #[serde(skip_serializing_if = "is_default")]
    vlan: Option<VlanId>,
    #[serde(skip_serializing_if = "is_default")]
    parents: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    mtu: i64,
    #[serde(skip_serializing_if = "is_default")]
    tags: BTreeSet<String>,
    #[serde(skip_serializing_if = "is_default")]
    link_connected: bool,
    #[serde(skip_serializing_if = "is_default")]
    link_speed: i64,
    #[serde(skip_serializing_if = "is_default")]
    options: Options,
    #[serde(skip_serializing_if = "is_default")]
    links: BTreeSet<SavedLink>,
    /// The link that brings up an interface without an address.
    #[serde(skip_serializing_if = "is_default")]
    link_up: Option<SavedLink>,
    /// Only a NIC that says so is ever deleted.
    #[serde(skip_serializing_if = "is_default")]
    is_added: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct SavedLink {
    mode: LinkMode,
    #[serde(default, skip_serializing_if = "is_default")]
    subnet: Option<SubnetId>,
    #[serde(default, skip_serializing_if = "is_default")]
    address: Option<IpAddr>,
    #[serde(default, skip_serializing_if = "is_default")]
    is_gateway: bool,
}

/// What stays the same while an interface is the same: a NIC's MAC, or else a type and a name.
fn identity(one: &Interface) -> String {
    match (one.kind, one.vlan) {
        (InterfaceKind::Physical, _) => one.mac.clone(),
        (InterfaceKind::Vlan, Some(vlan)) => format!("{} on VLAN {vlan}", one.name),
        (kind, _) => format!("{kind} {}", one.name),
    }
}

impl SavedLink {
    fn of(link: &Link) -> Self {
        let WantedLink { mode, subnet, address, .. } = WantedLink::like(link);
        // MAAS fills in the subnet of a DHCP link when it sees a lease.
        let subnet = subnet.filter(|_| mode != LinkMode::Dhcp);
        Self { mode, subnet, address, is_gateway: link.is_gateway }
    }

    /// Whether the set has this link, as a default gateway or not.
    fn is_in(&self, all: &BTreeSet<Self>) -> bool {
        [false, true].iter().any(|&is_gateway| all.contains(&Self { is_gateway, ..self.clone() }))
    }
}

impl Saved {
    fn of(one: &Interface, layout: &Layout) -> Self {
        let parents = layout.parents(one).filter(|parent| !parent.is_placeholder());
        Self {
            kind: one.kind,
            name: one.name.clone(),
            id: one.handle.id().filter(|_| one.kind == InterfaceKind::Physical),
            mac: if one.is_master() { one.mac.clone() } else { String::new() },
            vlan: one.vlan,
            parents: parents.map(identity).collect(),
            mtu: one.mtu,
            tags: one.tags.iter().cloned().collect(),
            link_connected: one.link_connected,
            link_speed: one.link_speed,
            options: one.options.clone(),
            links: one.real_links().map(SavedLink::of).collect(),
            link_up: one.links.iter().find(|it| it.mode == LinkMode::LinkUp).map(SavedLink::of),
            is_added: false,
        }
    }

    /// Takes on each value in which `new` differs from `old`.
    fn follow(&mut self, old: &Self, new: &Self) {
        macro_rules! follow {
            ($($field:ident),*) => {$(
                if old.$field != new.$field {
                    self.$field.clone_from(&new.$field);
                }
            )*};
        }
        follow!(name, mac, vlan, parents, mtu, tags, link_connected, link_speed, options, links);
    }

    /// The fields that take this interface back to `before`, where it still is as `after`.
    fn undone(&self, before: &Self, after: &Self) -> Fields {
        macro_rules! back {
            ($field:ident) => {
                (self.$field == after.$field && self.$field != before.$field)
                    .then(|| before.$field.clone())
            };
        }
        let is_swapping = self.name.starts_with(SWAP_PREFIX);
        let mut options = back!(options).unwrap_or_default();
        // MAAS cannot unset it.
        if (before.options.accept_ra, after.options.accept_ra) == (None, Some(true)) {
            options.accept_ra = Some(false);
        }
        let tags = &(&self.tags - &(&after.tags - &before.tags)) | &(&before.tags - &after.tags);
        Fields {
            name: back!(name).or(is_swapping.then(|| before.name.clone())),
            mac: back!(mac),
            vlan: back!(vlan),
            parents: None,
            mtu: back!(mtu),
            tags: Some(tags.into_iter().collect()),
            link_connected: back!(link_connected),
            link_speed: back!(link_speed),
            options,
        }
    }
}

impl Rewiring {
    /// Takes in an edit from `old` to `new`. `named` are the MACs of the NICs that it names.
    pub fn add(&mut self, old: &Layout, new: &Layout, named: &[&str]) {
        self.follow_swaps(old);
        let mut old = old.clone();
        for nic in old.interfaces.iter_mut().filter(|one| one.kind == InterfaceKind::Physical) {
            if let Some(swapped) = new.get(nic.handle).filter(|it| it.mac != nic.mac) {
                self.replace_mac(&nic.mac, &swapped.mac);
                nic.mac.clone_from(&swapped.mac);
            }
        }
        let (old, new) = (snapshot(&old), snapshot(new));
        let is_first = self.before.is_empty() && self.after.is_empty();
        for (id, found) in &old {
            let is_nic = found.kind == InterfaceKind::Physical;
            let is_touched = named.contains(&id.as_str()) || new.get(id) != Some(found);
            if if is_nic { is_touched && !self.after.contains_key(id) } else { is_first } {
                self.before.insert(id.clone(), found.clone());
                self.after.insert(id.clone(), found.clone());
            }
        }
        self.after.retain(|id, _| new.contains_key(id));
        for (id, left) in new {
            let is_nic = left.kind == InterfaceKind::Physical;
            match (self.after.get_mut(&id), old.get(&id)) {
                (Some(saved), Some(found)) => saved.follow(found, &left),
                (None, Some(_)) if is_nic => {}
                _ => drop(self.after.insert(id, Saved { is_added: is_nic, ..left })),
            }
        }
    }

    /// The MTU that the interface was found with, or 0 if it was made. `None` if it was never touched.
    pub(super) fn found_mtu(&self, one: &Interface) -> Option<i64> {
        let id = identity(one);
        self.before.get(&id).map(|it| it.mtu).or(self.after.get(&id).map(|_| 0))
    }

    /// Whether a bridge was found that the machine no longer has.
    pub fn lacks_bridge(&self, now: &Layout) -> bool {
        let now = snapshot(now);
        self.before.iter().any(|(id, it)| it.kind == InterfaceKind::Bridge && !now.contains_key(id))
    }

    /// The static addresses that were found, and taken from the machine.
    pub fn removed_addresses(&self) -> BTreeSet<IpAddr> {
        let all = |of: &Snapshot| {
            BTreeSet::from_iter(of.values().flat_map(|it| &it.links).filter_map(|it| it.address))
        };
        &all(&self.before) - &all(&self.after)
    }

    /// A NIC that has taken another's place stands for that one, since no put-back undoes a repair.
    fn replace_mac(&mut self, old: &str, new: &str) {
        for all in [&mut self.before, &mut self.after] {
            let moved = all.remove(old);
            all.extend(moved.map(|saved| (new.to_owned(), saved)));
            for saved in all.values_mut() {
                if saved.parents.remove(old) {
                    saved.parents.insert(new.to_owned());
                }
            }
        }
    }

    fn follow_swaps(&mut self, now: &Layout) {
        for (old, saved) in self.after.clone() {
            if let Some(nic) = saved.id.and_then(|id| now.get(id))
                && !self.after.contains_key(&nic.mac)
            {
                self.replace_mac(&old, &nic.mac);
            }
        }
    }

    /// The static addresses that the machine was given, and did not have before.
    pub fn given_addresses(&self) -> BTreeSet<IpAddr> {
        let addresses = |all: &Snapshot| {
            BTreeSet::from_iter(all.values().flat_map(|it| &it.links).filter_map(|it| it.address))
        };
        &addresses(&self.after) - &addresses(&self.before)
    }

    /// A release deletes each bridge that was made on the Allocated machine, and moves its links to
    /// its parent. They then count as given to that.
    pub fn follow_release(&mut self, now: &Layout) {
        let mut bridges = self.after.clone();
        bridges.retain(|id, saved| {
            saved.kind == InterfaceKind::Bridge
                && !self.before.contains_key(id)
                && now.named(&saved.name).is_none()
        });
        for bridge in bridges.into_values() {
            if let Some(parent) = bridge.parents.first().and_then(|id| self.after.get_mut(id)) {
                parent.links.extend(bridge.links);
            }
        }
    }

    /// For an edit that stopped halfway: what it could have touched counts as left the way it is.
    pub fn stopped_at(&mut self, now: &Layout) {
        self.follow_swaps(now);
        let earlier = std::mem::take(&mut self.after);
        for (id, saved) in snapshot(now) {
            let known = earlier.get(&id).or(self.before.get(&id));
            if known.is_some() || saved.kind != InterfaceKind::Physical {
                let is_added = known.is_some_and(|it| it.is_added);
                self.after.insert(id, Saved { is_added, ..saved });
            }
        }
    }

    /// The request that puts back what was found. What others have changed since stays, and so does
    /// the lack of a subnet or a VLAN that the site of `now` no longer has.
    pub fn undo(&self, now: &Layout) -> (Wanted, Parts) {
        let mut current = self.clone();
        current.follow_swaps(now);
        current.way_back(now)
    }

    fn way_back(&self, now: &Layout) -> (Wanted, Parts) {
        let mut handles =
            BTreeMap::from_iter(now.interfaces.iter().map(|it| (identity(it), it.handle)));
        let exists = |vlan: &Option<VlanId>| vlan.is_none_or(|id| now.site.vlans.contains_key(&id));
        // Each round finds the removed interfaces that stand on those of the round before.
        for _ in 0..self.before.len() {
            for (index, (id, saved)) in self.before.iter().enumerate() {
                if saved.kind != InterfaceKind::Physical
                    && !self.after.contains_key(id)
                    && exists(&saved.vlan)
                    && saved.parents.iter().any(|parent| handles.contains_key(parent))
                {
                    handles.entry(id.clone()).or_insert(Handle::New(index));
                }
            }
        }
        let (mut wanted, mut owned) = (Wanted::default(), Parts::default());
        let placeholders = now.interfaces.iter().filter(|one| one.is_placeholder());
        owned.interfaces.extend(placeholders.filter_map(|one| one.handle.id()));
        for (id, &handle) in &handles {
            let held = now.get(handle);
            let present = held.map(|held| Saved::of(held, now)).unwrap_or_default();
            let (before, after) = (self.before.get(id), self.after.get(id));
            let is_ours = |link: &&Link| {
                before.into_iter().chain(after).any(|it| SavedLink::of(link).is_in(&it.links))
            };
            let ours = held.into_iter().flat_map(Interface::real_links).filter(is_ours);
            let Some(before) = before else {
                if after.is_some_and(|it| it.is_added || it.kind != InterfaceKind::Physical) {
                    owned.interfaces.extend(handle.id());
                    owned.links.extend(ours.filter_map(|link| link.id));
                }
                continue;
            };
            if before.kind == InterfaceKind::Physical && after.is_none() {
                continue;
            }
            owned.links.extend(ours.filter_map(|link| link.id));
            let after = after.unwrap_or(&present);
            let mut fields = present.undone(before, after);
            fields.vlan.take_if(|vlan| !exists(vlan));
            if present.parents.is_subset(&(&before.parents | &after.parents)) {
                let parents = before.parents.iter().filter_map(|it| handles.get(it)).copied();
                fields.parents = Some(BTreeSet::from_iter(parents)).filter(|it| !it.is_empty());
            }
            let vlan = fields.vlan.unwrap_or(present.vlan);
            let can_be = |link: &&SavedLink| {
                let subnet = now.site.subnet(link.subnet);
                link.subnet.is_none() || subnet.is_some_and(|it| Some(it.vlan) == vlan)
            };
            let was_removed_by_others =
                |link: &SavedLink| link.is_in(&after.links) && !link.is_in(&present.links);
            let links = before.links.iter().filter(can_be).filter(|it| !was_removed_by_others(it));
            // MAAS adds a LINK_UP link after an unlink, but not after a bond or a move has cleared it.
            let ends_bare = held.is_some_and(|held| {
                let is_going = |master: &Interface| {
                    let id = identity(master);
                    self.after.contains_key(&id) && !self.before.contains_key(&id)
                };
                (held.links.is_empty() || vlan != held.vlan)
                    && vlan.is_some()
                    && held.real_links().all(|link| is_ours(&link))
                    && now.master(handle).is_none_or(is_going)
            });
            let link_up = before.link_up.iter().filter(|_| ends_bare && before.links.is_empty());
            let links = links.chain(link_up.filter(can_be)).map(|link| {
                let SavedLink { mode, subnet, address, is_gateway } = *link;
                let has_gateway = now.site.subnet(subnet).is_some_and(|it| it.has_gateway);
                let is_gateway = (!after.links.contains(link)).then_some(is_gateway && has_gateway);
                WantedLink { mode, subnet, address, is_gateway }
            });
            let (kind, links) = (before.kind, links.collect());
            wanted.interfaces.push(WantedInterface { handle, kind, fields, links });
        }
        (wanted, owned)
    }
}

fn snapshot(layout: &Layout) -> Snapshot {
    let real = |one: &&Interface| !one.is_placeholder() && one.kind != InterfaceKind::Unknown;
    layout.interfaces.iter().filter(real).map(|it| (identity(it), Saved::of(it, layout))).collect()
}
