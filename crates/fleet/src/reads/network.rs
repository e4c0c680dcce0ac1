//! Short names for the cached lists that most types refer to, and lookups of VLANs.

use std::sync::Arc;

use maas::{Domain, Fabric, IpRange, Subnet, Vlan, VlanId};

use crate::{Lists, Result, only};

/// `None` means that nothing matches in a list. Only a direct read proves an object gone.
#[derive(Clone, Copy)]
pub struct Network<'a>(pub(crate) Lists<'a>);

impl Network<'_> {
    /// The same, from reads that begin after this call: for a guard before a write.
    pub fn fresh(self) -> Self {
        Self(self.0.fresh())
    }

    /// Every fabric, with its VLANs.
    pub async fn fabrics(self) -> Result<Arc<[Fabric]>> {
        self.0.all().await
    }

    pub async fn subnets(self) -> Result<Arc<[Subnet]>> {
        self.0.all().await
    }

    pub async fn ranges(self) -> Result<Arc<[IpRange]>> {
        self.0.all().await
    }

    pub async fn domains(self) -> Result<Arc<[Domain]>> {
        self.0.all().await
    }

    /// By database id.
    pub async fn vlan(self, id: VlanId) -> Result<Option<Vlan>> {
        let fabrics = self.fabrics().await?;
        Ok(fabrics.iter().flat_map(|fabric| &fabric.vlans).find(|vlan| vlan.id == id).cloned())
    }

    /// The VLAN of a fabric whose VID or database id is `number`.
    pub fn vlan_in(fabric: &Fabric, number: u64) -> Result<Option<Vlan>> {
        let fits = |one: &&Vlan| one.id == VlanId(number) || u64::try_from(one.vid) == Ok(number);
        let name = |one: &Vlan| format!("VID {} (id {}) of {}", one.vid, one.id, fabric.name);
        only("VLAN", &number.to_string(), fabric.vlans.iter().filter(fits).cloned(), name)
    }

    /// Like [`vlan`](Self::vlan), but MAAS is asked about one that the list lacks.
    pub async fn find_vlan(self, id: VlanId) -> Result<Option<Vlan>> {
        match self.vlan(id).await? {
            None => Ok(self.0.fleet.client.vlans().find(id).await?),
            listed => Ok(listed),
        }
    }
}
