use crate::prelude::*;
use crate::resources::network::in_use::{Users, nodes};

/// An availability zone: machines that can fail together.
///
/// Destroy is refused while the zone has machines or devices, since MAAS would silently move them
/// to the default zone. The default zone cannot be deleted, so destroy only forgets it.
#[derive(Resource)]
#[tf(name = "zone", subcategory = "Inventory")]
#[tf(reads = api::Zone, writes = api::ZoneParams)]
pub struct Zone {
    /// The zone's id.
    #[tf(identity)]
    id: Computed<Id>,
    /// Unique name.
    #[tf(update, key)]
    name: Text,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
}

const DEFAULT_ZONE: &str = "default";

impl Zone {
    /// MAAS addresses a zone by name, and the name may by now be another zone's.
    async fn current(&self, cx: &Context) -> Result<Option<api::Zone>> {
        let (zones, id) = (cx.maas().zones(), self.id.get()?);
        match zones.find(&self.name).await? {
            Some(zone) if zone.id == id => Ok(Some(zone)),
            _ => Ok(zones.list().await?.into_iter().find(|zone| zone.id == id)),
        }
    }

    /// The zone and what is in it, unless there is nothing to delete.
    async fn to_delete(&self, cx: &Context) -> Result<Option<(String, Users)>> {
        let zone = self.current(cx).await?.filter(|zone| zone.name != DEFAULT_ZONE);
        let Some(api::Zone { name, .. }) = zone else { return Ok(None) };
        let filter = api::MachineFilter { zone: vec![name.clone()], ..Default::default() };
        let users = Users::new(format!("Zone {name}"), nodes(cx, filter).await?);
        Ok(Some((name, users)))
    }
}

impl Lifecycle<Fleet> for Zone {
    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        prior.to_delete(cx).await?.map_or(Ok(()), |(_, users)| users.warn(cx))
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Zone>>> {
        let zones = cx.maas().zones().list().await?;
        Ok(zones.into_iter().find(|it| it.name == *want.name).map(Existing::Taken))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Zone> {
        Ok(cx.maas().zones().create(&want.params()).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Zone>> {
        prior.current(cx).await
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Zone> {
        let zone = still_there(change.prior.current(cx).await?)?;
        Ok(cx.maas().zones().update(&zone.name, &change.params()).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let guard =
            || async { prior.to_delete(cx).await?.map_or(Ok(()), |(_, users)| users.refuse()) };
        cx.once_free(guard).await?;
        let Some((name, _)) = prior.to_delete(cx).await? else { return Ok(()) };
        Ok(cx.maas().zones().delete(&name).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Zone> {
        super::zone_named(cx, id).await
    }
}
