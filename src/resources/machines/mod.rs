//! Machines, their power settings and their locks.

mod access;
pub mod bmc;
pub mod commissioning;
pub mod listing;
mod lock;
pub mod machine;
mod power;
pub mod switch;
pub mod tags;

use access::plan_closing;
pub use access::{guard, last_events, named, planned_machine, require_unlocked};

use crate::prelude::Registry;
pub use fleet::label;

pub fn register(registry: &mut Registry) {
    registry.resource::<machine::Machine>().resource::<power::Power>().resource::<lock::Lock>();
    registry.list::<machine::Machine>();
}
