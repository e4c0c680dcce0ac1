use super::prelude::*;

/// Looks up a resource pool.
#[derive(Model)]
#[tf(name = "resource_pool", subcategory = "Inventory", reads = api::Pool)]
pub struct ResourcePool {
    /// The pool's name, or its id.
    name: String,
    /// The pool's id.
    #[tf(from = Id(it.id))]
    id: Computed<Id<api::PoolId>>,
    /// Its description.
    description: Computed<String>,
}

impl DataSource<Maas> for ResourcePool {
    async fn read(cx: &Context, config: &Self) -> Result<api::Pool> {
        to::get_among_few(cx, &config.name).await.at(Self::NAME)
    }
}
