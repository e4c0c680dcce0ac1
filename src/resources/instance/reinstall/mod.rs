//! The block `reinstall`: a new installation as an update, on the same machine.

mod apply;
mod checks;
mod group;
mod params;
mod plan;
mod unfinished;

pub use apply::update;
pub use group::{forget, join_group, leave_group, plan_group};
pub use params::{ReinstallParams, validate};
pub use plan::{find_unfinished, is_triggered, plan};
pub use unfinished::{call_off, is_unfinished, refresh};
