//! Plans the interfaces and links of one machine or device.
//!
//! [`plan`] takes the [`Layout`] that MAAS has, what is [`Wanted`] and a [`Scope`], and gives the
//! [`Step`]s between the two. It runs each step through [`simulate`] as it goes, so it knows what
//! MAAS takes along with that step, and refuses a loss that the scope does not allow.

pub mod declared;
mod mtus;
mod observed;
mod planner;
mod refusal;
mod rewiring;
mod rules;
mod simulate;
mod steps;
pub mod testing;
#[cfg(test)]
mod tests;
mod wanted;

pub use observed::{Handle, Interface, Layout, Link, Site, Subnet, Vlan, is_placeholder};
pub use planner::plan;
pub use refusal::{ParentFault, Refusal};
pub use rewiring::{Rewiring, Snapshot};
pub use rules::{MAX_NAME_BYTES, check_name_length};
pub use simulate::simulate;
pub use steps::{Cause, EditKind, Effect, Loss, Plan, Step, Write};
pub use wanted::{Fields, Options, Parts, Scope, Wanted, WantedInterface, WantedLink};
