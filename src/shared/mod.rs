//! What the types share: names, spellings, references and the wording of errors.

pub mod dns;
pub mod errors;
pub mod interfaces;
pub mod leftovers;
pub mod machines;
pub mod managers;
pub mod names;
pub mod network_layout;
pub mod pins;
pub mod plain;
pub mod references;
pub mod spellings;
pub mod storage;
pub mod storage_layout;
pub mod tags;
pub mod things;
pub mod vids;
pub mod vlan_or_none;

use plugin::Model;

/// The values that the `type` of an IP range takes.
pub const RANGE_TYPES: [&str; 2] = ["dynamic", "reserved"];

/// Lists every object of the type.
#[derive(Model)]
pub struct Everything {}
