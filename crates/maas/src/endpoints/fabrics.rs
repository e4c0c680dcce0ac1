//! `fabrics/`

use super::Vlan;
use super::prelude::*;

reply! {
    pub struct Fabric {
        pub id: u64,
        pub name: String,
        pub class_type: Option<String>,
        pub vlans: Vec<Vlan>,
    }
}

impl Fabric {
    /// The untagged VLAN, which every fabric has.
    pub fn default_vlan(&self) -> Option<&Vlan> {
        self.vlans.iter().find(|vlan| vlan.vid == 0)
    }
}

numbered!(Fabric, "fabrics");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FabricParams {
    pub name: Option<String>,
    /// MAAS never shows it again.
    pub description: Option<String>,
    /// MAAS cannot clear it.
    pub class_type: Option<String>,
}

impl FabricParams {
    fn form(&self) -> Form {
        Form::new()
            .set("name", &self.name)
            .set("description", &self.description)
            .set("class_type", &self.class_type)
    }
}

impl Endpoint<'_, Fabric> {
    pub async fn create(self, params: &FabricParams) -> Result<Fabric> {
        self.post_named("fabric", &params.name, params.form(), |fabric| &fabric.name).await
    }

    pub async fn update(self, id: u64, params: &FabricParams) -> Result<Fabric> {
        self.put(id, params.form()).await
    }
}
