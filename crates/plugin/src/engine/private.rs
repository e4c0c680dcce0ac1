//! What the engine stores with an object beside its attributes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::target::{Pinned, fill_planned_for};
use super::{merge, references};
use crate::context::RunId;
use crate::schema::Schema;
use crate::{Object, ResolvedRef};

/// What the resource's own code keeps.
pub type Data = BTreeMap<String, serde_json::Value>;

/// A resource's private state. This is a stored format: fields may be added, never changed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    /// The server that the object was made on, or last found on.
    pub origin: Option<String>,
    /// No apply has yet recorded the arguments that cannot be read back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// The run that imported the object was also the last to refresh it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub importing: bool,
    /// In a state without a ledger: the object was found rather than made.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<String>,
    /// The target of each reference, by attribute.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(rename = "links")]
    pub references: BTreeMap<String, Vec<ResolvedRef>>,
    /// Objects worth reading along with this one. Set once, so that a refresh leaves the state alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[serde(rename = "companions")]
    pub prefetch_hints: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub data: Data,
    /// Only on the way from a plan to its apply, and never in the state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanNotes>,
}

/// What a plan tells its apply. Terraform plans a replacement in two calls, and the first one's
/// notes reach the second.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanNotes {
    /// The write-only arguments and the unread blocks that an update is to count as changed.
    pub resent: Vec<String>,
    /// The settings for a destroy that the configuration changes.
    pub changed_settings: Vec<String>,
    /// The object and what it asks of its destroy, if the configuration leaves that as it is.
    pub unchanged_settings: Option<(String, serde_json::Value)>,
    /// The settings for a destroy that the configuration of a create does not know yet.
    pub unknown_settings: Vec<String>,
    /// The provider's switches that a destroy is planned with.
    pub switches: BTreeMap<String, bool>,
    /// The settings for a destroy, as the configuration of a create has them. `None` in the notes
    /// of any other plan.
    pub settings: Option<serde_json::Value>,
    /// What a destroy is planned against.
    pub targets: Vec<Pinned>,
    /// The run that planned a destroy or a replacement, whose drafts of bequests count. `None` if its
    /// provider block had unknown values.
    #[serde(rename = "drafts")]
    pub planned_by: Option<RunId>,
    /// What a create tells the destroy of the object that it replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement: Option<super::Replacement>,
}

impl Private {
    /// This provider always stores an origin. An object without one came from another provider, and
    /// counts as just imported.
    pub fn parse(bytes: &[u8]) -> Self {
        let private: Self = serde_json::from_slice(bytes).unwrap_or_default();
        Self { imported: private.imported || private.origin.is_none(), ..private }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }
}

/// An object in the state, with its references resolved.
#[derive(Clone)]
pub struct StoredResource {
    pub state: Object,
    pub private: Private,
    pub plan: PlanNotes,
}

impl StoredResource {
    /// As it comes from the CLI.
    pub fn open(schema: &Schema, state: &Object, private: &[u8]) -> Self {
        let mut private = Private::parse(private);
        let plan = private.plan.take().unwrap_or_default();
        Self {
            state: references::attach(&schema.attributes, state, &private.references),
            private,
            plan,
        }
    }

    /// As it goes to the CLI. Every state passes through here, so none keeps a write-only value.
    pub fn seal(schema: &Schema, state: &Object, private: Private) -> Self {
        let mut state = merge::complete(&schema.attributes, state);
        fill_planned_for(&mut state);
        Self {
            private: Private {
                references: references::table(&schema.attributes, &state),
                ..private
            },
            state,
            plan: PlanNotes::default(),
        }
    }
}
