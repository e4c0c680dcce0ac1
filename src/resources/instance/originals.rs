//! What an instance has changed on its machine, so that it can be put back.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::wiring::Wiring;
use crate::prelude::*;

/// This is a stored format: fields may be added, never changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Originals {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hostname: Option<Swap<String>>,
    /// By id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<Swap<u64>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub added_tags: BTreeSet<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub interfaces: Vec<(u64, Swap<Wiring>)>,
    /// The interface of each link that was a default gateway.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gateways: BTreeMap<u64, u64>,
}

/// A value that the instance has replaced. It is put back only while MAAS still holds `given`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swap<T> {
    pub found: T,
    pub given: T,
}

impl<T: Clone + PartialEq> Swap<T> {
    /// Records that `now` is about to become `given`. The first value that was found stays.
    pub fn record(swap: &mut Option<Self>, now: &T, given: &T) {
        let found = swap.take().map_or_else(|| now.clone(), |swap| swap.found);
        *swap = Some(Self { found, given: given.clone() });
    }

    /// What to put back over `now`, if anything.
    pub fn undo(swap: Option<&Self>, now: &T) -> Option<T> {
        swap.filter(|swap| swap.given == *now && swap.found != *now).map(|swap| swap.found.clone())
    }
}

impl Originals {
    pub fn parse(stored: Option<&String>) -> Result<Self> {
        stored.map_or(Ok(Self::default()), |json| serde_json::from_str(json)).map_err(|error| {
            Diagnostic::error("Unreadable state", format!("`put_back` cannot be read: {error}."))
        })
    }

    pub fn stored(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| *self != Self::default())
    }

    /// Whether a name or tags are to be put back.
    pub fn is_labelled(&self) -> bool {
        self.hostname.is_some() || self.domain.is_some() || !self.added_tags.is_empty()
    }

    /// The machine with the name and tags that it was found with.
    pub fn as_found(&self, machine: &api::Machine) -> api::Machine {
        let mut found = machine.clone();
        if let Some(Swap { found: hostname, .. }) = &self.hostname {
            found.fqdn = format!("{hostname}.{}", found.domain.name);
            found.hostname.clone_from(hostname);
        }
        found.tag_names.retain(|tag| !self.added_tags.contains(tag));
        found
    }
}
