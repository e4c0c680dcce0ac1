//! What the types share: names, spellings, references and the wording of errors.

pub mod dns;
pub mod errors;
pub mod foresight;
pub mod images;
pub mod interfaces;
pub mod leftovers;
pub mod listing;
pub mod machines;
pub mod managers;
pub mod names;
pub mod network_layout;
pub mod pins;
pub mod plain;
pub mod references;
pub mod replacing;
pub mod secret_urls;
pub mod settings;
pub mod spellings;
pub mod storage;
pub mod storage_layout;
pub mod tags;
pub mod things;
pub mod users;
pub mod vids;
pub mod vlan_or_none;

/// The values that the `type` of an IP range takes.
pub const RANGE_TYPES: [&str; 2] = ["dynamic", "reserved"];
