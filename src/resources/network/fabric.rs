use super::{in_use, renames};
use crate::prelude::*;

/// A fabric: a set of VLANs that share one VID namespace.
///
/// Destroy is refused while the fabric has tagged VLANs, subnets or interfaces. MAAS's default
/// fabric cannot be deleted, so destroy only puts back what this resource changed.
#[derive(Resource)]
#[tf(name = "fabric", subcategory = "Networking")]
#[tf(reads = api::Fabric, writes = api::FabricParams)]
pub struct Fabric {
    /// The fabric's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<FabricId>>,
    /// Unique name, of letters, digits, `_` and `-`.
    #[tf(update, key, names = to::Fabric)]
    name: Word,
    /// Free text. MAAS never shows it again, so drift is not seen.
    #[tf(update, unrevealed)]
    description: Option<Text>,
    /// A label for the kind of network, such as `10g`, of letters, digits, spaces, `_` and `-`.
    /// MAAS cannot clear it.
    #[tf(update)]
    class_type: Option<Label>,
    /// The id of the fabric's untagged VLAN.
    #[tf(from = it.default_vlan().map(|vlan| NumericId(vlan.id)))]
    default_vlan_id: Computed<NumericId<VlanId>>,
}

const DEFAULT_FABRIC: FabricId = FabricId(0);

impl Lifecycle<Maas> for Fabric {
    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = plan.prior.as_ref().and_then(|prior| prior.id.get().ok());
        let holders = async {
            Ok(cx.network().fabrics().await?.iter().map(|it| (it.id, it.name.clone())).collect())
        };
        renames::refuse_taken(plan, (Self::NAME, own), "fabric", holders).await?;
        refuse_clearing(plan, Self::CLASS_TYPE)
    }

    fn is_permanent(&self) -> bool {
        self.id.known() == Some(&Id(DEFAULT_FABRIC))
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Fabric>>> {
        let fabrics = cx.network().fabrics().await?;
        Ok(fabrics.iter().find(|it| it.name == *want.name).cloned().map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Fabric> {
        Ok(cx.maas().fabrics().create(&want.params()).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Fabric>> {
        let (all, id) = (cx.network().fabrics().await?, prior.id.get()?);
        listed_or(all.iter().find(|it| it.id == id), cx.maas().fabrics().find(id)).await
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Fabric> {
        Ok(cx.maas().fabrics().update(change.prior.id.get()?, &change.params()).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        cx.once_free(|| async { in_use::fabric(cx, id).await?.refuse() }).await?;
        Ok(cx.maas().fabrics().delete(id).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Fabric> {
        to::Fabric::get(cx, id).await
    }
}

impl Listed<Maas> for Fabric {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Fabric)>> {
        Ok(cx.network().fabrics().await?.iter().map(|it| (it.name.clone(), it.clone())).collect())
    }
}
