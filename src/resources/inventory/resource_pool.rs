use crate::prelude::*;
use crate::resources::network::in_use::Users;
use crate::resources::network::renames;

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

async fn users(cx: &Context, id: api::PoolId) -> Result<Users> {
    let pool = cx.maas().pools().find(id).await?;
    let Some(api::Pool { name, .. }) = pool else { return Ok(Users::default()) };
    let filter = api::MachineFilter { pool: vec![name.clone()], ..Default::default() };
    let machines = cx.machines().list_each(&filter).await?;
    let names = machines.iter().map(|it| format!("machine {}", it.summary.name())).collect();
    Ok(Users::new(format!("Resource pool {name}"), names))
}

impl Lifecycle<Maas> for ResourcePool {
    fn is_permanent(&self) -> bool {
        self.id.known() == Some(&Id(DEFAULT_POOL))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = plan.prior.as_ref().and_then(|prior| prior.id.get().ok());
        let holders = async {
            Ok(cx.maas().pools().list().await?.iter().map(|it| (it.id, it.name.clone())).collect())
        };
        renames::refuse_taken(plan, (Self::NAME, own), "resource pool", holders).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Pool>>> {
        let pools = cx.maas().pools().list().await?;
        Ok(pools.into_iter().find(|it| it.name == *want.name).map(Existing::Conflict))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Pool> {
        Ok(cx.maas().pools().create(&want.params()).await?)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Pool>> {
        Ok(cx.maas().pools().find(prior.id.get()?).await?)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Pool> {
        Ok(cx.maas().pools().update(change.prior.id.get()?, &change.params()).await?)
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        cx.once_free(|| async { users(cx, id).await?.refuse() }).await?;
        Ok(cx.maas().pools().delete(id).await?)
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Pool> {
        super::pool_named(cx, id).await
    }
}
