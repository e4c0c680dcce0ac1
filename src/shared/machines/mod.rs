//! What the types, data sources and actions that work on machines share.

mod access;
pub mod bmc;
pub mod commissioning;
pub mod listing;
pub mod switch;

pub use access::{guard, last_events, named, plan_closing, planned_machine, require_unlocked};
pub use fleet::label;
