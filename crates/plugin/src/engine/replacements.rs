//! Lets the two halves of a replacement find each other.
//!
//! Terraform gives the destroy the notes of the plan for the new object, and gives the create
//! nothing. So the create is known only by its arguments.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::upgrade::to_json;
use crate::schema::{Attribute, Source};
use crate::{Backend, Context, Object};

/// A digest of each argument that is known, apart from the write-only ones. What a plan has is a
/// subset of what its create has.
pub type Digests = BTreeSet<u64>;

/// The new half of a replacement, as its plan saw it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub(super) arguments: Digests,
    pub(super) note: serde_json::Value,
}

pub(super) fn digests(attributes: &[Attribute], config: &Object) -> Digests {
    let mut all = Digests::new();
    add_digests("", attributes, config, &mut all);
    all
}

fn add_digests(place: &str, attributes: &[Attribute], config: &Object, all: &mut Digests) {
    for attribute in attributes.iter().filter(|it| it.source != Source::WriteOnly) {
        let (place, value) = (format!("{place}.{}", attribute.name), config.get(attribute.name));
        match &attribute.block {
            // The blocks of a set may change places when their values become known.
            Some(block) if value.is_known() || value.items().len() == 1 => {
                for (index, item) in value.items().iter().filter_map(|it| it.object()).enumerate() {
                    add_digests(&format!("{place}.{index}"), &block.attributes, item, all);
                }
            }
            None if value.is_known() => {
                let hasher = BuildHasherDefault::<DefaultHasher>::new();
                all.insert(hasher.hash_one((place, to_json(value).to_string())));
            }
            _ => {}
        }
    }
}

impl<B: Backend> Context<B> {
    /// In the plan of a create: leaves a note for the destroy of the object that it may replace.
    pub fn tell_predecessor(&self, note: impl Serialize) {
        self.notes().for_predecessor = serde_json::to_value(note).ok();
    }

    /// In a destroy: the arguments and the note of the create that follows it. There is none with
    /// `create_before_destroy`, or if the plan's provider block had unknown values.
    pub fn successor<T: DeserializeOwned>(&self) -> Option<(Digests, T)> {
        let Replacement { arguments, note } = self.notes().replacement.clone()?;
        Some((arguments, serde_json::from_value(note).ok()?))
    }

    /// In a create: its own arguments.
    pub fn digests(&self) -> Digests {
        self.notes().digests.clone()
    }
}
