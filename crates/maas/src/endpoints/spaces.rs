//! `spaces/`. Lists leave out the stand-in space `undefined`.

use super::Vlan;
use super::prelude::*;

reply! {
    pub struct Space {
        pub id: u64,
        pub name: String,
        pub description: String,
        pub vlans: Vec<Vlan>,
    }
}

numbered!(Space, "spaces");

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

impl Endpoint<'_, Space> {
    pub async fn create(self, params: &SpaceParams) -> Result<Space> {
        self.post_named("space", &params.name, params.form(), |space| &space.name).await
    }

    pub async fn update(self, id: u64, params: &SpaceParams) -> Result<Space> {
        self.put(id, params.form()).await
    }
}
