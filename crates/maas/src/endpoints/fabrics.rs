//! `fabrics/`

use super::Vlan;
use super::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Fabric {
    pub id: FabricId,
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub class_type: Option<String>,
    pub vlans: Vec<Vlan>,
}

impl Fabric {
    /// The untagged VLAN, which every fabric has.
    pub fn default_vlan(&self) -> Option<&Vlan> {
        self.vlans.iter().find(|vlan| vlan.vid == 0)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FabricParams {
    pub name: Option<String>,
    /// MAAS never shows it again.
    pub description: Option<String>,
    /// MAAS cannot clear it.
    pub class_type: Option<String>,
}

impl Collection for Fabric {
    type Id = FabricId;
    type Params = FabricParams;

    const PATH: &'static str = "fabrics";
    const ALSO_CHANGED_BY: &'static [&'static str] = TOPOLOGY;

    fn id(&self) -> FabricId {
        self.id
    }

    fn form(params: &FabricParams) -> Form {
        Form::new()
            .set("name", &params.name)
            .set("description", &params.description)
            .set("class_type", &params.class_type)
    }

    fn creation(params: &FabricParams) -> Creation {
        Creation::named("fabric", &params.name)
    }

    fn matches(&self, params: &FabricParams) -> bool {
        same_name(&params.name, &self.name)
    }

    fn take_in_relative(all: &mut [Self], made: &dyn std::any::Any) -> bool {
        let Some(vlan) = made.downcast_ref::<Vlan>() else { return true };
        let Some(fabric) = all.iter_mut().find(|it| it.id == vlan.fabric_id) else { return false };
        if fabric.vlans.iter().all(|it| it.id != vlan.id) {
            fabric.vlans.push(vlan.clone());
        }
        true
    }
}

impl Named for Fabric {
    const NOUN: &'static str = "fabric";

    fn name(&self) -> String {
        self.name.clone()
    }
}
