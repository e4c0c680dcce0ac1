//! A machine's disks, and the partitions, RAIDs, logical volumes and bcaches on them.
//!
//! [`plan`] gives the [`Step`]s from an observed [`Layout`] to what is [`Wanted`], within a
//! [`Scope`], or a [`Refusal`]. [`simulate`] applies steps as MAAS does. A [`profile`] says what is
//! wanted of any machine whose disks have certain traits.

mod hidden;
mod identity;
mod losses;
mod observed;
mod planner;
pub mod profile;
mod refusal;
mod seats;
mod simulation;
pub mod sizes;
mod steps;
pub mod testing;
#[cfg(test)]
mod tests;
mod wanted;

pub use losses::losses;
pub use observed::{
    Bcache, CacheSet, Contents, Device, Filesystem, Group, Holder, Layout, NO_MOUNT_POINT, Object,
    Partition, Raid, SWAP, Volume, name_in_path,
};
pub use planner::plan;
pub use refusal::{Conflict, Mismatch, Refusal};
pub use seats::{List, Seats, least_active};
pub use simulation::{Rejection, simulate};
pub use steps::{DeviceFields, Handle, Made, Step};
pub use wanted::{
    Member, Members, RecordedDisk, Scope, Size, Wanted, WantedBcache, WantedDisk, WantedFilesystem,
    WantedGroup, WantedPartition, WantedRaid, WantedVolume,
};
