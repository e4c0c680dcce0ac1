use crate::prelude::*;
use fleet::Users;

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

default_lifecycle!(Zone);

impl Plain for Zone {
    fn address(&self) -> Result<api::ZoneAddress> {
        Ok(api::ZoneAddress { id: self.id.get()?, name: self.name.to_string() })
    }

    fn is_built_in(&self) -> bool {
        self.id.known() == Some(&Id(DEFAULT_ZONE))
    }

    async fn users(cx: &Context, address: &api::ZoneAddress) -> fleet::Result<Users> {
        cx.usage().of_zone(address).await
    }

    async fn look_up(cx: &Context, id: &str) -> Result<api::Zone> {
        match to::identified(cx, id).await? {
            Some(found) => Ok(found),
            None => to::get_among_few(cx, id).await,
        }
    }
}
