//! What the storage types share. Each says what it wants, and `lifecycle` does the rest.

pub mod access;
pub mod filesystem;
pub mod ids;
pub mod lifecycle;
pub mod listing;
pub mod members;
pub mod refusals;
