//! How machines are grouped and labelled: tags, zones and resource pools.

mod lookup;
mod resource_pool;
mod tag;
mod tag_members;
mod tag_removal;
mod zone;

pub use lookup::{pool_named, zone_named};
pub use tag_removal::untagged;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<resource_pool::ResourcePool>();
    registry.resource::<tag::Tag>();
    registry.resource::<zone::Zone>();
}
