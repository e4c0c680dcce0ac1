//! Turns DHCP off on a VLAN, and remembers its racks for a resource that turns it on again.

use maas::{Vlan, VlanId, VlanParams};

use crate::{Fleet, Result, locked};

#[derive(Clone, Copy)]
pub struct Dhcp<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Dhcp<'_> {
    /// Also clears the VLAN's racks and its relay.
    pub async fn turn_off(self, vlan: Vlan) -> Result<()> {
        if vlan.has_dhcp() || vlan.primary_rack.is_some() {
            self.fleet.client.vlans().update(vlan.id, &VlanParams::without_dhcp()).await?;
            locked(&self.fleet.shared.network.dhcp_before).insert(vlan.id, vlan);
        }
        Ok(())
    }

    /// The VLAN as it was before this run turned its DHCP off, if it has.
    pub fn before_turning_off(self, id: VlanId) -> Option<Vlan> {
        locked(&self.fleet.shared.network.dhcp_before).get(&id).cloned()
    }
}
