//! Lists subnets.

use super::{Subnet, View};
use crate::prelude::*;
use crate::shared::listing::OnFabric;

impl Listed<Maas> for Subnet {
    type Filter = OnFabric;

    async fn list(cx: &Context, filter: &OnFabric) -> Result<Vec<(String, View)>> {
        let (vlans, subnets) = (filter.vlans(cx).await?, cx.network().subnets().await?);
        let wanted = subnets.iter().filter(|it| vlans.iter().any(|vlan| vlan.id == it.vlan.id));
        Ok(wanted.map(|it| (it.cidr.clone(), it.clone().into())).collect())
    }

    async fn generate(_: &Context, view: &View, config: &mut Generated<Self>) -> Result<()> {
        // `fabric` and `vid` say the same without a database id.
        config.omit(Self::VLAN);
        config.omit_if(Self::NAME, view.subnet.name == view.subnet.cidr);
        Ok(())
    }
}
