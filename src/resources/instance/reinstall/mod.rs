//! The block `reinstall`: a new installation as an update, on the same machine.

mod apply;
mod checks;
mod group;
mod late_constraints;
mod newcomers;
mod params;
mod plan;
mod shown;
mod unfinished;

pub use apply::update;
pub use group::{depart, forget, join_group, leave_group, plan_group};
pub use late_constraints::{defer_constraints, refuse_if_deferred};
pub use newcomers::plan_joining;
pub use params::{ReinstallParams, validate};
pub use plan::{find_unfinished, is_triggered, plan};
pub use unfinished::{call_off, is_unfinished, refresh};
