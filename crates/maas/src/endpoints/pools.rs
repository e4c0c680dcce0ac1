//! `resourcepools/` and `resourcepool/{id}/`

use super::NameParams;
use super::prelude::*;

database_ids! { PoolId: "a resource pool" }

/// A resource pool.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Pool {
    pub id: PoolId,
    pub name: String,
    pub description: String,
}

pub type PoolParams = NameParams;

impl Collection for Pool {
    type Id = PoolId;
    type Params = PoolParams;

    const PATH: &'static str = "resourcepools";
    const ITEM_PATH: &'static str = "resourcepool";

    fn id(&self) -> PoolId {
        self.id
    }

    fn form(params: &PoolParams) -> Form {
        params.form()
    }

    fn creation(params: &PoolParams) -> Creation {
        Creation::named("resource pool", &params.name)
    }

    fn matches(&self, params: &PoolParams) -> bool {
        same_name(&params.name, &self.name)
    }
}

impl Named for Pool {
    const NOUN: &'static str = "resource pool";

    fn name(&self) -> String {
        self.name.clone()
    }
}
