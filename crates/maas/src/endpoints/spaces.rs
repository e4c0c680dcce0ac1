//! `spaces/`. Lists leave out the stand-in space `undefined`.

use super::prelude::*;
use super::{NameParams, Vlan};

database_ids! { SpaceId: "a space" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Space {
    pub id: SpaceId,
    pub name: String,
    pub description: String,
    pub vlans: Vec<Vlan>,
}

pub type SpaceParams = NameParams;

impl Collection for Space {
    type Id = SpaceId;
    type Params = SpaceParams;

    const PATH: &'static str = "spaces";
    const ALSO_CHANGED_BY: &'static [&'static str] = TOPOLOGY;

    fn id(&self) -> SpaceId {
        self.id
    }

    fn form(params: &SpaceParams) -> Form {
        params.form()
    }

    fn creation(params: &SpaceParams) -> Creation {
        Creation::named("space", &params.name)
    }

    fn take_in_relative(_: &mut [Self], made: &dyn std::any::Any) -> bool {
        !made.is::<Vlan>()
    }

    fn matches(&self, params: &SpaceParams) -> bool {
        same_name(&params.name, &self.name)
    }
}

impl Named for Space {
    const NOUN: &'static str = "space";

    fn name(&self) -> String {
        self.name.clone()
    }
}
