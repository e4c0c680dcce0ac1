//! The site and the MACs that this run has planned to change.
//!
//! Terraform plans a resource after all that it depends on, so its plan finds their changes here.

use std::collections::{HashMap, HashSet};
use std::sync::MutexGuard;

use layout::network::Site;
use maas::{FabricId, Interface, InterfaceId, Vlan, VlanId};

use super::ComingSite;
use crate::{Fleet, locked};

#[derive(Default)]
pub(crate) struct Planned {
    vids: HashMap<VlanId, (FabricId, i64)>,
    site: ComingSite,
    macs: HashMap<InterfaceId, String>,
    kept_macs: HashSet<String>,
    retired_macs: HashSet<String>,
}

#[derive(Clone, Copy)]
pub struct Coming<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl<'a> Coming<'a> {
    fn planned(self) -> MutexGuard<'a, Planned> {
        locked(&self.fleet.shared.network.coming)
    }

    pub fn renumber(self, vlan: &Vlan, vid: i64) {
        self.planned().vids.insert(vlan.id, (vlan.fabric_id, vid));
    }

    /// For a renumbering that is being applied, since from then on only MAAS knows the outcome.
    pub fn forget_renumbering(self, id: VlanId) {
        self.planned().vids.remove(&id);
    }

    /// The VLAN that is to get this VID.
    pub fn renumbered_to(self, fabric: FabricId, vid: i64) -> Option<VlanId> {
        self.planned().vids.iter().find(|(_, to)| **to == (fabric, vid)).map(|(id, _)| *id)
    }

    /// Enters a change of fabrics, VLANs, subnets or ranges, other than a renumbering.
    pub fn change_site(self, change: impl FnOnce(&mut ComingSite)) {
        change(&mut self.planned().site);
    }

    pub fn site(self) -> ComingSite {
        self.planned().site.clone()
    }

    /// On any fabric, since that may not exist yet either.
    pub fn adds_vlan(self, vid: i64) -> bool {
        vid != 0 && self.planned().site.vlans.iter().any(|(_, new)| *new == Some(vid))
    }

    /// Gives the VLANs their coming VIDs.
    pub(crate) fn show_vids(self, site: &mut Site) {
        for (id, (_, vid)) in &self.planned().vids {
            if let Some(vlan) = site.vlans.get_mut(id) {
                vlan.vid = *vid;
            }
        }
    }

    /// Says whether it can be done, which it cannot if a resource keeps the `old` MAC.
    pub fn swap_mac(self, id: InterfaceId, old: &str, new: &str) -> bool {
        let mut planned = self.planned();
        planned.macs.insert(id, new.to_owned());
        planned.retired_macs.insert(old.to_owned());
        !planned.kept_macs.contains(old)
    }

    /// Says whether it can be done, which it cannot if a resource swaps that MAC for another.
    pub fn keep_mac(self, mac: &str) -> bool {
        let mut planned = self.planned();
        planned.kept_macs.insert(mac.to_owned());
        !planned.retired_macs.contains(mac)
    }

    /// The NIC that is to get this MAC.
    pub fn swapped_to(self, mac: &str) -> Option<InterfaceId> {
        self.planned().macs.iter().find(|(_, new)| *new == mac).map(|(id, _)| *id)
    }

    /// Gives the NICs their coming MACs.
    pub fn show_macs(self, interfaces: &mut [Interface]) {
        let planned = self.planned();
        for one in interfaces {
            if let Some(mac) = planned.macs.get(&one.id) {
                one.mac_address.clone_from(mac);
            }
        }
    }
}
