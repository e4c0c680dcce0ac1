//! Works out the VLAN of each declared interface.
//!
//! A bond or a bridge and all that is part of it form a *segment*, which is on one VLAN and is known
//! by the key at its top. The segments that VLAN interfaces join form a *tree*, on one fabric.

use std::net::IpAddr;

use types::{FabricId, InterfaceKind, SubnetId, VlanId};

use super::FaultKind::Misplaced;
use super::{Declared, Entry, Fault, Picks, Survey};
use crate::network::Site;

/// What one argument demands of a segment.
struct Demand<'a> {
    key: &'a str,
    argument: &'static str,
    fabric: Option<FabricId>,
    vid: Option<i64>,
    /// The demand in words.
    text: String,
}

/// The narrowest subnet that has the address.
pub(super) fn subnet_of(
    site: &Site,
    key: &str,
    (address, length): (IpAddr, Option<u8>),
) -> Result<SubnetId, Fault> {
    let mut around = Vec::from_iter(site.subnets.iter().filter(|it| it.1.cidr.contains(&address)));
    around.sort_by_key(|(_, subnet)| subnet.cidr.prefix_len());
    let found = around.iter().rfind(|it| length.is_none_or(|n| n == it.1.cidr.prefix_len()));
    found.map(|(id, _)| **id).ok_or_else(|| {
        let reason = match around.last() {
            Some((_, subnet)) => {
                format!("{address} is in {}, which has another prefix length.", subnet.cidr)
            }
            None => format!("No subnet in MAAS has {address}."),
        };
        Misplaced.at(key, "addresses", reason)
    })
}

impl Survey {
    pub(super) fn auto_subnet(&self, key: &str, spelling: &str) -> Result<SubnetId, Fault> {
        let missing = || Misplaced.at(key, "auto", format!("There is no subnet {spelling:?}."));
        self.subnets.get(spelling).copied().ok_or_else(missing)
    }

    fn demands<'a>(&self, key: &'a str, entry: &Entry) -> Result<Vec<Demand<'a>>, Fault> {
        let (site, mut all) = (&self.layout.site, Vec::new());
        let statics = entry.addresses.iter().map(|it| ("addresses", subnet_of(site, key, *it)));
        let autos = entry.auto.iter().map(|it| ("auto", self.auto_subnet(key, it)));
        for (argument, id) in statics.chain(autos) {
            let Some(subnet) = site.subnet(Some(id?)) else { continue };
            let Some(vlan) = site.vlan(Some(subnet.vlan)) else { continue };
            let (cidr, vid, fabric) = (subnet.cidr, vlan.vid, &vlan.fabric_name);
            let text = format!("{key} is in {cidr}, which is on VID {vid} of {fabric}");
            all.push(Demand { key, argument, fabric: Some(vlan.fabric), vid: Some(vid), text });
        }
        if let Some(name) = &entry.fabric {
            let missing = || Misplaced.at(key, "fabric", format!("There is no fabric {name:?}."));
            let fabric = Some(*self.fabrics.get(name).ok_or_else(missing)?);
            let text = format!("{key} has the fabric {name}");
            all.push(Demand { key, argument: "fabric", fabric, vid: None, text });
        }
        for (argument, vid) in [("id", entry.id), ("vid", entry.vid)] {
            let text = vid.map(|vid| format!("{key} has the VID {vid}"));
            all.extend(text.map(|text| Demand { key, argument, fabric: None, vid, text }));
        }
        Ok(all)
    }
}

/// The first demand that says something of `aspect`, unless another contradicts it.
fn agreed<'a, T: PartialEq>(
    demands: impl IntoIterator<Item = &'a Demand<'a>>,
    noun: &str,
    aspect: impl Fn(&Demand) -> Option<T>,
) -> Result<Option<&'a Demand<'a>>, Fault> {
    let mut demands = demands.into_iter().filter(|it| aspect(it).is_some());
    let Some(first) = demands.next() else { return Ok(None) };
    match demands.find(|other| aspect(other) != aspect(first)) {
        None => Ok(Some(first)),
        Some(other) => {
            let reason = format!("{}, but {}. They must be on one {noun}.", other.text, first.text);
            Err(Misplaced.at(other.key, other.argument, reason))
        }
    }
}

impl Declared {
    fn segment<'a>(&'a self, top: &'a str) -> impl Iterator<Item = (&'a String, &'a Entry)> {
        self.0.iter().filter(move |(key, _)| self.top(key) == top)
    }

    /// The segment that has the NICs of the interface's tree.
    fn root<'a>(&'a self, key: &'a str) -> &'a str {
        let lower = |key: &&'a str| self.0.get(*key)?.parents.first().map(String::as_str);
        let lowest = std::iter::successors(Some(key), lower).take(self.0.len() + 1).last();
        self.top(lowest.unwrap_or(key))
    }

    /// Whether the interface's fabric follows from the entries, and not from where its NICs are.
    pub(super) fn names_fabric(&self, key: &str) -> bool {
        let mut tree = self.0.iter().filter(|(other, _)| self.root(other) == self.root(key));
        tree.any(|(_, it)| !it.addresses.is_empty() || !it.auto.is_empty() || it.fabric.is_some())
    }

    /// Whether a value that is not known yet could still move the interface to another VLAN.
    pub(super) fn may_move(&self, key: &str) -> bool {
        let settles = |(_, it): (_, &Entry)| !it.addresses.is_empty() || !it.auto.is_empty();
        let is_partial = |(_, it): (_, &Entry)| it.is_partial;
        let segment = || self.segment(self.top(key));
        let tree = || self.0.iter().filter(|(other, _)| self.root(other) == self.root(key));
        let may_change_fabric = tree().any(is_partial) && !tree().any(settles);
        !segment().any(settles) && (segment().any(is_partial) || may_change_fabric)
    }

    /// `None` is disconnected. Where nothing settles the VLAN, the interface stays where it is.
    pub(super) fn vlan(
        &self,
        key: &str,
        survey: &Survey,
        picks: &Picks,
    ) -> Result<Option<VlanId>, Fault> {
        let (site, top, root) = (&survey.layout.site, self.top(key), self.root(key));
        let (mut own, mut others, mut trouble) = (Vec::new(), Vec::new(), None);
        for (other, entry) in self.0.iter().filter(|(other, _)| self.root(other) == root) {
            match survey.demands(other, entry) {
                demands if self.top(other) == top => own.extend(demands?),
                Ok(demands) => others.extend(demands),
                Err(fault) => trouble = Some(fault),
            }
        }
        let fabric = agreed(own.iter().chain(&others), "fabric", |it| it.fabric)?;
        if let (None, Some(fault)) = (fabric, trouble) {
            return Err(fault);
        }
        let present = self.present_vlan(root, survey, picks);
        let fabric = fabric.and_then(|it| it.fabric).or(site.fabric(present));
        let on_fabric = || site.vlans.iter().filter(|(_, vlan)| Some(vlan.fabric) == fabric);
        let Some(demand) = agreed(&own, "VLAN", |it| it.vid)? else {
            // An interface cannot stay on a VLAN that it is to carry tagged.
            let is_carried = |vid| others.iter().any(|it| it.vid == Some(vid));
            let staying = on_fabric().find(|(id, it)| Some(**id) == present && !is_carried(it.vid));
            let untagged = || on_fabric().min_by_key(|(id, vlan)| (vlan.vid != 0, **id));
            return Ok(staying.or_else(untagged).map(|(id, _)| *id));
        };
        let found = on_fabric().find(|(_, vlan)| Some(vlan.vid) == demand.vid);
        found.map(|(id, _)| Some(*id)).ok_or_else(|| {
            let reason = match on_fabric().next() {
                Some((_, it)) => {
                    format!("{}, but {} has no such VLAN.", demand.text, it.fabric_name)
                }
                None => format!("{}, but is on no fabric. Set `fabric`.", demand.text),
            };
            Misplaced.at(demand.key, demand.argument, reason)
        })
    }

    /// The VLAN that the segment's NICs are on. If they differ, that of their master wins.
    fn present_vlan(&self, top: &str, survey: &Survey, picks: &Picks) -> Option<VlanId> {
        let vlan_of = |key: &str| self.held(key, picks, &survey.layout)?.vlan;
        let nics = self.segment(top).filter(|(_, it)| it.kind == InterfaceKind::Physical);
        let (vlans, tops) = (nics.filter_map(|(key, _)| vlan_of(key)), vlan_of(top));
        vlans.min_by_key(|vlan| Some(*vlan) != tops).or(tops)
    }
}
