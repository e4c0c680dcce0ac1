//! Works out the fabrics, VLANs, subnets and ranges that a plan leaves.
//!
//! A value that is not known until apply is taken to be whichever fits the network in question.

use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;
use layout::network::declared::{Declared, Entry, Survey};
use layout::network::{Site, Subnet, Vlan};
use maas::{FabricId, InterfaceKind, IpRange, IpRangeId, SubnetId, VlanId};

use super::Span;

/// Objects that do not exist yet get ids from here on, which MAAS's own never reach.
const FIRST_NEW_ID: u64 = 1 << 48;

/// A plan's changes to the site. `None` is a value that is not known yet.
#[derive(Clone, Default)]
pub struct ComingSite {
    /// The names of new fabrics.
    pub fabrics: Vec<Option<String>>,
    pub fabric_names: BTreeMap<FabricId, String>,
    /// The fabric and the VID of each new VLAN.
    pub vlans: Vec<(Option<String>, Option<i64>)>,
    pub subnets: Vec<ComingSubnet>,
    /// The ranges that change, and the dynamic ones that they or new ones become.
    pub changed_ranges: BTreeSet<IpRangeId>,
    pub dynamic_ranges: Vec<Span>,
}

/// A subnet that is created, or updated if it has an `id`.
#[derive(Clone)]
pub struct ComingSubnet {
    pub id: Option<SubnetId>,
    pub cidr: Option<IpNet>,
    pub name: Option<String>,
    /// `None` if that stays as it is.
    pub has_gateway: Option<bool>,
    /// Whether it goes to the VLAN that the next three give, as far as they are set and known.
    pub moves: bool,
    pub fabric: Option<String>,
    pub vlan: Option<String>,
    pub vid: Option<i64>,
}

fn new_id(count: usize) -> u64 {
    FIRST_NEW_ID + count as u64
}

fn is_on(vlan: &Vlan, fabric: &str) -> bool {
    vlan.fabric_name == fabric || vlan.fabric.to_string() == fabric
}

/// A create may also adopt or replace a VLAN that the site has.
fn add_vlan(site: &mut Site, vlan: Vlan) -> VlanId {
    let same = site.vlans.iter().find(|(_, it)| (it.fabric, it.vid) == (vlan.fabric, vlan.vid));
    let id = same.map_or(VlanId(new_id(site.vlans.len())), |(id, _)| *id);
    site.vlans.insert(id, vlan);
    id
}

/// The VID that the entry asks for, or that the interface does which it bridges or bonds.
fn vid_of(declared: &Declared, entry: &Entry) -> Option<i64> {
    let lower = |it: &&Entry| {
        declared.0.get(it.parents.first()?).filter(|_| it.kind != InterfaceKind::Vlan)
    };
    let stack = std::iter::successors(Some(entry), lower);
    stack.take(declared.0.len()).find_map(|it| it.id.or(it.vid))
}

impl ComingSite {
    /// Whether the id stands for a subnet that MAAS does not have yet.
    pub(crate) fn is_new(id: SubnetId) -> bool {
        id.0 >= FIRST_NEW_ID
    }

    /// The dynamic ranges, given those that MAAS has and that are not deleted.
    pub fn dynamic<'a>(&self, now: impl IntoIterator<Item = &'a IpRange>) -> Vec<Span> {
        let stays = |it: &&IpRange| it.r#type.is_dynamic() && !self.changed_ranges.contains(&it.id);
        let staying = now.into_iter().filter(stays).filter_map(Span::of);
        staying.chain(self.dynamic_ranges.iter().copied()).collect()
    }

    /// Makes the changes in a survey for `declared`.
    pub fn show(&self, survey: &mut Survey, declared: &Declared) {
        let mut made = self.show_fabrics(survey, declared);
        self.show_vlans(&mut survey.layout.site, declared, &mut made);
        // One without a CIDR gets the addresses that the others leave.
        for is_known in [true, false] {
            for subnet in self.subnets.iter().filter(|it| it.cidr.is_some() == is_known) {
                subnet.show(survey, declared, &made);
            }
        }
    }

    /// Gives the untagged VLANs of the new fabrics.
    fn show_fabrics(&self, survey: &mut Survey, declared: &Declared) -> BTreeSet<VlanId> {
        let site = &mut survey.layout.site;
        for (id, name) in &self.fabric_names {
            survey.fabrics.retain(|spelling, it| it != id || *spelling == id.to_string());
            survey.fabrics.insert(name.clone(), *id);
            for vlan in site.vlans.values_mut().filter(|it| it.fabric == *id) {
                vlan.fabric_name.clone_from(name);
            }
        }
        let mut made = BTreeSet::new();
        for (index, name) in self.fabrics.iter().enumerate() {
            let mut named = declared.0.values().filter_map(|it| it.fabric.clone());
            let missing = named.find(|it| !survey.fabrics.contains_key(it));
            let fabric_name = name.clone().or(missing).unwrap_or_else(|| "a new fabric".into());
            let same = site.vlans.values().find(|it| it.fabric_name == fabric_name);
            let fabric = same.map_or(FabricId(new_id(index)), |it| it.fabric);
            survey.fabrics.insert(fabric_name.clone(), fabric);
            made.insert(add_vlan(site, Vlan { vid: 0, fabric, fabric_name }));
        }
        made
    }

    fn show_vlans(&self, site: &mut Site, declared: &Declared, made: &mut BTreeSet<VlanId>) {
        let new_fabrics = BTreeSet::from_iter(
            made.iter().filter_map(|id| site.vlans.get(id)).map(|it| it.fabric),
        );
        let asked = BTreeSet::from_iter(declared.0.values().filter_map(|it| it.id.or(it.vid)));
        for (fabric, vid) in &self.vlans {
            let may_be = |it: &&Vlan| match fabric {
                Some(fabric) => is_on(it, fabric),
                None => new_fabrics.is_empty() || new_fabrics.contains(&it.fabric),
            };
            let fabrics = site.vlans.values().filter(may_be);
            let fabrics =
                BTreeMap::from_iter(fabrics.map(|it| (it.fabric, it.fabric_name.clone())));
            for (fabric, name) in fabrics {
                for vid in vid.map_or_else(|| asked.clone(), |vid| BTreeSet::from([vid])) {
                    made.insert(add_vlan(site, Vlan { vid, fabric, fabric_name: name.clone() }));
                }
            }
        }
    }
}

impl ComingSubnet {
    /// `made` are the VLANs that the plan creates.
    fn show(&self, survey: &mut Survey, declared: &Declared, made: &BTreeSet<VlanId>) {
        let held = self.id.and_then(|id| survey.layout.site.subnets.get(&id)).cloned();
        let cidrs = match self.cidr {
            Some(cidr) => vec![cidr],
            None => unplaced(survey, declared),
        };
        let autos = || declared.0.values().flat_map(|it| &it.auto);
        for cidr in cidrs {
            let site = &mut survey.layout.site;
            let same = site.subnets.iter().find(|(_, it)| it.cidr == cidr);
            let new = same.map_or(SubnetId(new_id(site.subnets.len())), |(id, _)| *id);
            let id = self.id.filter(|_| self.cidr.is_some()).unwrap_or(new);
            let is_meant = |spelling: &String| {
                Some(spelling) == self.name.as_ref()
                    || spelling.parse::<IpNet>().is_ok_and(|it| it.trunc() == cidr)
            };
            survey.subnets.retain(|spelling, it| *it != id || spelling.parse::<IpNet>().is_err());
            survey.subnets.extend(autos().filter(|it| is_meant(it)).map(|it| (it.clone(), id)));
            let user = declared.0.values().find(|entry| {
                entry.addresses.iter().any(|(address, _)| cidr.contains(address))
                    || entry.auto.iter().any(|it| survey.subnets.get(it) == Some(&id))
            });
            let present = held.as_ref().map(|it| it.vlan);
            let vid = user.and_then(|entry| vid_of(declared, entry));
            let vlan =
                if self.moves { self.vlan_in(site, declared, made, present, vid) } else { present };
            let has_gateway = self.has_gateway.or(held.as_ref().map(|it| it.has_gateway));
            if let Some(vlan) = vlan {
                let has_gateway = has_gateway.unwrap_or_default();
                site.subnets.insert(id, Subnet { cidr, vlan, has_gateway });
            } else {
                survey.subnets.retain(|_, it| *it != id);
            }
        }
    }

    /// Where several VLANs are possible, an id that is not known yet is that of a new one.
    fn vlan_in(
        &self,
        site: &Site,
        declared: &Declared,
        made: &BTreeSet<VlanId>,
        present: Option<VlanId>,
        wanted_vid: Option<i64>,
    ) -> Option<VlanId> {
        let fits = |(id, vlan): &(&VlanId, &Vlan)| {
            self.fabric.iter().all(|it| is_on(vlan, it))
                && self.vid.is_none_or(|it| it == vlan.vid)
                && self.vlan.iter().all(|it| {
                    *it == id.to_string() || self.fabric.is_some() && *it == vlan.vid.to_string()
                })
        };
        let is_named = |vlan: &Vlan| {
            declared.0.values().filter_map(|it| it.fabric.as_ref()).any(|it| is_on(vlan, it))
        };
        let best = site.vlans.iter().filter(fits).min_by_key(|(id, vlan)| {
            let is_likely = made.is_empty() || made.contains(*id) || Some(**id) == present;
            (!is_likely, vlan.vid != wanted_vid.unwrap_or(0), !is_named(vlan))
        });
        best.map(|(id, _)| *id)
    }
}

/// A CIDR for each address and each `auto` that no subnet stands for.
fn unplaced(survey: &Survey, declared: &Declared) -> Vec<IpNet> {
    let subnets = &survey.layout.site.subnets;
    let addresses = declared.0.values().flat_map(|it| &it.addresses);
    let addresses = addresses.filter(|(it, _)| !subnets.values().any(|net| net.cidr.contains(it)));
    let around = addresses.map(|(address, length)| {
        length.and_then(|it| IpNet::new(*address, it).ok()).unwrap_or_else(|| (*address).into())
    });
    let autos = declared.0.values().flat_map(|it| &it.auto);
    let autos = autos.filter(|it| !survey.subnets.contains_key(*it));
    around.chain(autos.filter_map(|it| it.parse().ok())).map(|it: IpNet| it.trunc()).collect()
}
