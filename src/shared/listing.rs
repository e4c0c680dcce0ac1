//! The filters of the lists that are not about machines.

use crate::prelude::*;

/// Lists every object of the type.
#[derive(Model)]
pub struct Everything {}

/// Lists what is on one fabric, or on all of them.
#[derive(Model)]
pub struct OnFabric {
    /// Only what is on the fabric with this name or id.
    fabric: Option<String>,
}

impl OnFabric {
    pub async fn vlans(&self, cx: &Context) -> Result<Vec<api::Vlan>> {
        Ok(match &self.fabric {
            Some(name) => to::Fabric::get(cx, name).await.at(Self::FABRIC)?.vlans,
            None => cx.network().fabrics().await?.iter().flat_map(|it| it.vlans.clone()).collect(),
        })
    }
}

/// Lists what is in one subnet, or in all of them.
#[derive(Model)]
pub struct InSubnet {
    /// Only what is in the subnet with this CIDR, name or id.
    subnet: Option<String>,
}

impl InSubnet {
    /// `None` stands for every subnet.
    pub async fn id(&self, cx: &Context) -> Result<Option<SubnetId>> {
        let Some(name) = &self.subnet else { return Ok(None) };
        Ok(Some(to::Subnet::get(cx, name).await.at(Self::SUBNET)?.id))
    }
}
