use super::{in_use, renames};
use crate::prelude::*;

/// A space: a group of VLANs whose subnets can reach each other.
///
/// Destroy is refused while a VLAN is in the space, since MAAS would silently detach it.
#[derive(Resource)]
#[tf(name = "space", subcategory = "Networking")]
#[tf(reads = api::Space, writes = api::SpaceParams)]
pub struct Space {
    /// The space's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::SpaceId>>,
    /// Unique name, of letters, digits, `_` and `-`.
    #[tf(update, key, names = to::Space)]
    name: Word,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
}

impl Lifecycle<Maas> for Space {
    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = plan.prior.as_ref().and_then(|prior| prior.id.get().ok());
        let holders = async {
            Ok(cx.network().spaces().await?.iter().map(|it| (it.id, it.name.clone())).collect())
        };
        renames::refuse_taken(plan, (Self::NAME, own), "space", holders).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Space>>> {
        let spaces = cx.network().spaces().await?;
        Ok(spaces.iter().find(|it| it.name == *want.name).cloned().map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Space> {
        Ok(cx.maas().spaces().create(&want.params()).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Space>> {
        let (all, id) = (cx.network().spaces().await?, prior.id.get()?);
        listed_or(all.iter().find(|it| it.id == id), cx.maas().spaces().find(id)).await
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Space> {
        Ok(cx.maas().spaces().update(change.prior.id.get()?, &change.params()).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        cx.once_free(|| async { in_use::space(cx, prior.id.get()?).await?.refuse() }).await?;
        Ok(cx.maas().spaces().delete(prior.id.get()?).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Space> {
        to::Space::get(cx, id).await
    }
}

impl Listed<Maas> for Space {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Space)>> {
        Ok(cx.network().spaces().await?.iter().map(|it| (it.name.clone(), it.clone())).collect())
    }
}
