//! The interfaces of machines, and their links to subnets.

mod bond;
mod bridge;
pub mod cascades;
mod displaced;
mod edit;
mod link;
mod linking;
mod listing;
mod name_length;
pub(super) mod node;
mod physical;
mod pins;
pub mod references;
mod steps;
mod superseding;
mod vlan;

pub use node::confirm_gone;
pub use superseding::TakenOver;

use crate::prelude::*;

pub fn register(registry: &mut Registry) {
    registry.resource::<physical::Physical>().list::<physical::Physical>();
    registry.resource::<bond::Bond>().list::<bond::Bond>();
    registry.resource::<vlan::VlanInterface>().list::<vlan::VlanInterface>();
    registry.resource::<bridge::Bridge>().list::<bridge::Bridge>();
    registry.resource::<link::Link>().list::<link::Link>();
}
