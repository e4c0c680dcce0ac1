use super::prelude::*;

/// Looks up an availability zone.
#[derive(Model)]
#[tf(name = "zone", subcategory = "Inventory", reads = api::Zone)]
pub struct Zone {
    /// The zone's name, or its id.
    name: String,
    /// The zone's id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<api::ZoneId>>,
    /// Its description.
    description: Computed<String>,
}

impl DataSource<Maas> for Zone {
    async fn read(cx: &Context, config: &Self) -> Result<api::Zone> {
        to::get_among_few(cx, &config.name).await.at(Self::NAME)
    }
}
