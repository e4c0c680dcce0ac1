//! What the engine stores with an object beside its attributes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{links, merge};
use crate::plugin::schema::Schema;
use crate::plugin::{Link, Object};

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
    /// The object was found rather than made, so destroy leaves it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending: Option<String>,
    /// The target of each reference, by attribute.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, Vec<Link>>,
    /// Objects worth reading along with this one. Set once, so that a refresh leaves the state alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub companions: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub data: Data,
    /// From a plan to its update: the write-only arguments to send.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resent: Vec<String>,
}

impl Private {
    /// Another provider's private state reads as that of an object just imported.
    pub fn parse(bytes: &[u8]) -> Self {
        let private: Self = serde_json::from_slice(bytes).unwrap_or_default();
        Self { imported: private.imported || private.origin.is_none(), ..private }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }
}

/// An object in the state, with its references linked to their targets.
#[derive(Clone)]
pub struct Record {
    pub state: Object,
    pub private: Private,
}

impl Record {
    /// As it comes from the CLI.
    pub fn open(schema: &Schema, state: &Object, private: &[u8]) -> Self {
        let private = Private::parse(private);
        Self { state: links::attach(&schema.attributes, state, &private.links), private }
    }

    /// As it goes to the CLI. Every state passes through here, so none keeps a write-only value.
    pub fn seal(schema: &Schema, state: &Object, private: Private) -> Self {
        let state = merge::complete(&schema.attributes, state);
        Self {
            private: Private { links: links::table(&schema.attributes, &state), ..private },
            state,
        }
    }
}
