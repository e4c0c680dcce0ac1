use crate::prelude::*;
use fleet::Users;

/// A resource pool: machines that are set aside for one purpose.
///
/// Destroy is refused while the pool has machines. The default pool cannot be deleted, so destroy
/// only puts back what this resource changed.
#[derive(Resource)]
#[tf(name = "resource_pool", subcategory = "Inventory")]
#[tf(reads = api::Pool, writes = api::PoolParams)]
pub struct ResourcePool {
    /// The pool's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<api::PoolId>>,
    /// Unique name, of letters, digits, spaces, `_` and `-`.
    #[tf(update, key)]
    name: Title,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
}

const DEFAULT_POOL: api::PoolId = api::PoolId(0);

default_lifecycle!(ResourcePool);

impl Plain for ResourcePool {
    fn address(&self) -> Result<api::PoolId> {
        self.id.get()
    }

    fn is_built_in(&self) -> bool {
        self.id.known() == Some(&Id(DEFAULT_POOL))
    }

    async fn users(cx: &Context, id: &api::PoolId) -> fleet::Result<Users> {
        cx.usage().of_pool(*id).await
    }

    async fn look_up(cx: &Context, id: &str) -> Result<api::Pool> {
        match to::identified(cx, id).await? {
            Some(found) => Ok(found),
            None => to::get_among_few(cx, id).await,
        }
    }
}
