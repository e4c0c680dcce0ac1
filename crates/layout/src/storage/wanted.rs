//! The storage that a configuration declares, and how far the planner may go to get it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use types::{BlockDeviceId, CacheMode, PartitionId, RaidId, RaidLevel, VolumeGroupId};

use super::{Device, List, Object, sizes};

#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// What is wanted is all that there is to be. Disks that it does not name are left blank, and
    /// an unset filesystem argument or list of members is an empty one.
    Whole,
    /// What is wanted is one resource's share, and what it leaves unset stays as it is. Of the
    /// objects listed here, those that are not wanted are removed, and a disk takes new sizes and
    /// marks. Beyond that, declared partitions replace what is on their disk, and the layout that
    /// commissioning leaves gives way.
    Parts(BTreeSet<Object>),
}

/// The order within each list does not matter. An object with an `id` is that very one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wanted {
    pub disks: Vec<WantedDisk>,
    pub raids: Vec<WantedRaid>,
    pub groups: Vec<WantedGroup>,
    pub volumes: Vec<WantedVolume>,
    /// Only in [`Scope::Whole`].
    pub bcaches: Vec<WantedBcache>,
}

/// A disk. In [`Scope::Parts`] it may be any block device.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WantedDisk {
    /// Without it, the disk with this serial number or `id_path`, else this name, else a new one.
    pub id: Option<BlockDeviceId>,
    pub name: String,
    pub gigabytes: Option<i64>,
    pub block_size: Option<i64>,
    pub model: Option<String>,
    pub serial: Option<String>,
    pub id_path: Option<String>,
    /// A machine always has a boot disk, so `false` asks for nothing.
    pub is_boot: bool,
    pub tags: Option<Vec<String>>,
    /// In [`Scope::Parts`], none at all leaves them as they are.
    pub partitions: Vec<WantedPartition>,
    pub filesystem: WantedFilesystem,
    pub recorded: RecordedDisk,
}

/// What the state said of a disk when the change was planned. It is empty before the first apply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordedDisk {
    pub serial: Option<String>,
    pub id_path: Option<String>,
    pub gigabytes: Option<i64>,
    /// The id of each, if the state has it, and its size in GB.
    pub partitions: Vec<(Option<PartitionId>, i64)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WantedPartition {
    pub size: Size,
    pub bootable: Option<bool>,
    pub filesystem: WantedFilesystem,
    pub tags: Option<Vec<String>>,
}

/// The size of a partition or a logical volume.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Size {
    /// MAAS aligns it down.
    Bytes(i64),
    /// Any size that is nearest to this many will do for what exists, and for what comes last.
    Gigabytes(i64),
    /// Hundredths of a percent of the room on the disk, or in the volume group.
    Share(i64),
    /// What the others leave.
    #[default]
    Rest,
}

/// Empty text means none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WantedFilesystem {
    pub fs_type: Option<String>,
    pub label: Option<String>,
    pub mount_point: Option<String>,
    pub mount_options: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WantedRaid {
    pub id: Option<RaidId>,
    pub name: String,
    /// In [`Scope::Parts`] a RAID that exists keeps its own: another level replaces the resource.
    pub level: RaidLevel,
    pub members: Members,
    pub filesystem: WantedFilesystem,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WantedGroup {
    pub id: Option<VolumeGroupId>,
    pub name: String,
    pub members: Members,
}

/// A logical volume.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WantedVolume {
    pub id: Option<BlockDeviceId>,
    /// The name of a wanted group. In [`Scope::Parts`], also the id or name of one that exists.
    pub group: String,
    /// Without the group's.
    pub name: String,
    pub size: Size,
    pub filesystem: WantedFilesystem,
}

/// Bcaches with the same `cache` share one cache set.
#[derive(Clone, Debug, PartialEq)]
pub struct WantedBcache {
    pub name: String,
    pub backing: Member,
    pub cache: Member,
    pub mode: CacheMode,
    pub filesystem: WantedFilesystem,
}

/// In [`Scope::Parts`], a list that is absent keeps those members that no other list claims.
pub type Members = BTreeMap<List, Vec<Member>>;

/// Names are those that things have once they are as wanted.
#[derive(Clone, Debug, PartialEq)]
pub enum Member {
    /// By id, name or path. MAAS's numbers in the names of partitions depend on the boot method,
    /// so only a partition that exists can be given this way.
    Named(String),
    /// A partition of the disk with this name, counted from 0.
    Partition { disk: String, index: usize },
}

impl WantedDisk {
    /// Asks for no change to `device`.
    pub fn as_is(device: &Device) -> Self {
        Self { id: Some(device.id), name: device.name.clone(), ..Self::default() }
    }
}

impl Member {
    /// The list that takes it, where a name always means a block device.
    pub(super) fn list(&self, is_spare: bool) -> List {
        match (self, is_spare) {
            (Self::Named(_), false) => List::BlockDevices,
            (Self::Named(_), true) => List::SpareDevices,
            (Self::Partition { .. }, false) => List::Partitions,
            (Self::Partition { .. }, true) => List::SparePartitions,
        }
    }
}

impl Size {
    /// All of the room, as a [`Share`](Self::Share).
    pub const WHOLE: i64 = 10_000;

    /// Turns a share of `room` into bytes.
    pub(super) fn within(self, room: i64) -> Self {
        let Self::Share(share) = self else { return self };
        let bytes = i128::from(room) * i128::from(share) / i128::from(Self::WHOLE);
        Self::Bytes(bytes.try_into().unwrap_or(i64::MAX))
    }

    /// The bytes that it takes where there is plenty of room. The rest takes none from the others,
    /// and a share must be put [`within`](Self::within) its room first.
    pub(super) fn nominal(self) -> i64 {
        match self {
            Self::Bytes(bytes) => sizes::aligned(bytes),
            Self::Gigabytes(gigabytes) => sizes::aligned(sizes::bytes(gigabytes)),
            Self::Share(_) | Self::Rest => 0,
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => write!(out, "{bytes} bytes"),
            Self::Gigabytes(gigabytes) => write!(out, "{gigabytes} GB"),
            Self::Share(share) => write!(out, "{}%", *share as f64 / 100.0),
            Self::Rest => write!(out, "the remaining size"),
        }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(text) => write!(out, "{text:?}"),
            Self::Partition { disk, index } => write!(out, "number {} of {disk}", index + 1),
        }
    }
}
