use super::prelude::*;

/// Looks up a fabric.
#[derive(Model)]
#[tf(name = "fabric", subcategory = "Networking", reads = api::Fabric)]
pub struct Fabric {
    /// The fabric's name, or its id.
    name: String,
    /// The fabric's id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<FabricId>>,
    /// Its label for the kind of network.
    class_type: Computed<String>,
    /// The id of its untagged VLAN.
    #[tf(from = it.default_vlan().map(|vlan| NumericId(vlan.id)))]
    default_vlan_id: Computed<NumericId<VlanId>>,
    /// The VIDs of its VLANs.
    #[tf(from = it.vlans.iter().map(|vlan| vlan.vid).collect::<Vec<_>>())]
    vids: Computed<Set<i64>>,
}

impl DataSource<Maas> for Fabric {
    async fn read(cx: &Context, config: &Self) -> Result<api::Fabric> {
        to::Fabric::get(cx, &config.name).await.at(Self::NAME)
    }
}
