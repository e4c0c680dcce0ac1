//! `resourcepools/` and `resourcepool/{id}/`

use super::NameParams;
use super::prelude::*;

reply! {
    /// A resource pool.
    pub struct Pool {
        pub id: u64,
        pub name: String,
        pub description: String,
    }
}

numbered!(Pool, "resourcepools", const ITEM: &'static str = "resourcepool";);

pub type PoolParams = NameParams;

impl Endpoint<'_, Pool> {
    pub async fn create(self, params: &PoolParams) -> Result<Pool> {
        self.post_named("resource pool", &params.name, params.form(), |pool| &pool.name).await
    }

    pub async fn update(self, id: u64, params: &PoolParams) -> Result<Pool> {
        self.put(id, params.form()).await
    }
}
