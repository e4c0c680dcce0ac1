//! The disks of machines, and the partitions, RAIDs and volumes on them.
//!
//! `planner` decides, without I/O, which steps lead from a [`layout::Layout`] to what is declared.
//! `lifecycle` shows those steps at plan time and runs them at apply time, for every type alike.

mod access;
mod block_device;
mod block_device_tag;
pub mod ids;
mod layout;
mod lifecycle;
mod logical_volume;
mod pins;
mod planner;
mod raid;
mod replacement;
mod rules;
pub mod sizes;
mod steps;
mod volume_group;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<block_device::BlockDevice>();
    registry.resource::<block_device_tag::BlockDeviceTag>();
    registry.resource::<logical_volume::LogicalVolume>();
    registry.resource::<raid::Raid>();
    registry.resource::<volume_group::VolumeGroup>();
}
