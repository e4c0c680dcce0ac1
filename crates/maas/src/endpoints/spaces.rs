//! `spaces/`. Lists leave out the stand-in space `undefined`.

use super::Vlan;
use super::prelude::*;

database_ids! { SpaceId: "a space" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Space {
    pub id: SpaceId,
    pub name: String,
    pub description: String,
    pub vlans: Vec<Vlan>,
}

/// The parameters of an object that has only a name and a description.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameParams {
    pub name: Option<String>,
    pub description: Option<String>,
}

impl NameParams {
    pub(super) fn form(&self) -> Form {
        Form::new().set("name", &self.name).set("description", &self.description)
    }
}

pub type SpaceParams = NameParams;

impl Collection for Space {
    type Id = SpaceId;
    type Params = SpaceParams;

    const PATH: &'static str = "spaces";

    fn id(&self) -> SpaceId {
        self.id
    }

    fn form(params: &SpaceParams) -> Form {
        params.form()
    }

    fn creation(params: &SpaceParams) -> Creation {
        Creation::named("space", &params.name)
    }

    fn matches(&self, params: &SpaceParams) -> bool {
        has_name(&params.name, &self.name)
    }
}
