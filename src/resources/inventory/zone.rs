use crate::prelude::*;
use crate::resources::network::in_use::{Users, nodes};
use crate::resources::network::renames;

/// An availability zone: machines that can fail together.
///
/// Destroy is refused while the zone has machines or devices, since MAAS would silently move them
/// to the default zone. The default zone cannot be deleted, so destroy only puts back
/// what this resource changed.
#[derive(Resource)]
#[tf(name = "zone", subcategory = "Inventory")]
#[tf(reads = api::Zone, writes = api::ZoneParams)]
pub struct Zone {
    /// The zone's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::ZoneId>>,
    /// Unique name, of letters, digits, spaces, `_` and `-`.
    #[tf(update, key)]
    name: Title,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
}

/// It can be renamed, and another zone can then be called `default`.
const DEFAULT_ZONE: api::ZoneId = api::ZoneId(1);

impl Zone {
    /// MAAS addresses a zone by name, and the name may by now be another zone's.
    async fn current(&self, cx: &Context) -> Result<Option<api::Zone>> {
        let (zones, id) = (cx.maas().zones(), self.id.get()?);
        match zones.find(&self.name).await? {
            Some(zone) if zone.id == id => Ok(Some(zone)),
            _ => Ok(zones.list().await?.into_iter().find(|zone| zone.id == id)),
        }
    }

    async fn users(&self, cx: &Context) -> Result<Users> {
        let Some(zone) = self.current(cx).await? else { return Ok(Users::default()) };
        let filter = api::MachineFilter { zone: vec![zone.name.clone()], ..Default::default() };
        Ok(Users::new(format!("Zone {}", zone.name), nodes(cx, filter).await?))
    }
}

impl Lifecycle<Maas> for Zone {
    fn is_permanent(&self) -> bool {
        self.id.known() == Some(&Id(DEFAULT_ZONE))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = plan.prior.as_ref().and_then(|prior| prior.id.get().ok());
        let holders = async {
            Ok(cx.maas().zones().list().await?.iter().map(|it| (it.id, it.name.clone())).collect())
        };
        renames::refuse_taken(plan, (Self::NAME, own), "zone", holders).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Zone>>> {
        let zones = cx.maas().zones().list().await?;
        Ok(zones.into_iter().find(|it| it.name == *want.name).map(Existing::Conflict))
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
        cx.once_free(|| async { prior.users(cx).await?.refuse() }).await?;
        let Some(zone) = prior.current(cx).await? else { return Ok(()) };
        match cx.maas().zones().delete(&zone.name).await {
            // MAAS 3.4 makes itself a new default zone after a rename, and upgrades keep that one.
            Err(error) if error.problems().iter().any(|it| it.message.contains("default zone")) => {
                Ok(())
            }
            outcome => Ok(outcome?),
        }
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Zone> {
        super::zone_named(cx, id).await
    }
}
