//! Why the planner gives no steps.

use super::sizes::gigabytes;
use super::{Holder, List, Member, Rejection, Size};

const REMOVE_IT_FIRST: &str =
    "Remove what uses it first, or set `keep_on_destroy = true` to leave it in MAAS.";

/// Its `Display` is the detail of a message. Sizes are in bytes, and partitions count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// Something that was given by its id.
    #[error("It was deleted after the plan was made. Plan again.")]
    Gone,
    #[error("{reference:?} could mean {}. Use an id that fits only one.", candidates.join(" or "))]
    Ambiguous {
        noun: &'static str,
        reference: String,
        candidates: Vec<String>,
        attribute: Option<&'static str>,
    },

    #[error(
        "The machine has no block device {name:?}. Check the name, or give `id_path`, or `model` \
         and `serial`, to add a disk that MAAS has not seen."
    )]
    UnknownDisk { name: String },
    #[error(
        "The machine has no block device {name:?}, and none with this serial number or `id_path`. \
         Check them, or give `size_gigabytes` to add a disk that MAAS has not seen."
    )]
    NewDiskLacksSize { name: String },
    #[error(
        "MAAS has this serial number or `id_path` on {marked}, and {named} is another disk. \
         Correct the one or the other."
    )]
    TwoDisks { marked: String, named: String },
    #[error("{disk} is declared twice. Declare it once.")]
    RepeatedDisk { disk: String },
    #[error("Both {first} and {second} are to be the boot disk. Choose one.")]
    TwoBootDisks { first: String, second: String },
    #[error("{disk} had {attribute} = {then:?} at the plan, and has {now:?} now. Plan again.")]
    DiskChanged { disk: String, attribute: &'static str, then: String, now: String },
    #[error(
        "This no longer describes {disk}, and needs a replacement that the plan did not show. \
         Plan again."
    )]
    AnotherDisk { disk: String, attribute: &'static str },
    #[error(
        "{disk} has {}. What MAAS knows of a disk that this resource did not add is never \
         overwritten. If this is the right disk, configure MAAS's value or leave the argument out.",
        mismatches.iter().map(Mismatch::to_string).collect::<Vec<_>>().join("; ")
    )]
    NotAsDescribed { disk: String, mismatches: Vec<Mismatch> },
    #[error("{disk} ({} GB) has no room for its partitions.", gigabytes(*size))]
    DiskTooSmall { disk: String, size: i64 },

    #[error("{disk} was partitioned after the plan. Plan again.")]
    PartitionsChanged { disk: String },
    #[error(
        "A size of 0 only describes what exists. There is no partition {} of {size}.",
        index + 1
    )]
    EmptyPartition { index: usize, size: Size },
    #[error(
        "{disk} ({} GB) has no room for partition {} of {size}: about {} GB are left for it.",
        gigabytes(*disk_size), index + 1, gigabytes(*left)
    )]
    PartitionDoesNotFit { disk: String, disk_size: i64, index: usize, size: Size, left: i64 },

    #[error("{holder} is in use. {conflict}")]
    InUse { holder: String, conflict: Conflict },
    #[error("{group} is in use by {}. {REMOVE_IT_FIRST}", volumes.join(", "))]
    GroupInUse { group: String, volumes: Vec<String> },

    #[error("{holder} has this mount point. Unmount that first.")]
    MountPointTaken { holder: String },
    /// By a partition that is formatted anew, and whose mount point is left unset.
    #[error("Another partition stays mounted at {at}. Set its `mount_point = \"\"`.")]
    MountPointKept { at: String },
    #[error("Two filesystems are mounted at {at}.")]
    MountedTwice { at: String },

    #[error("There is no {} {member}. It has: [{}].", list.noun(), known.join(", "))]
    UnknownMember { list: List, member: Member, known: Vec<String> },
    #[error("{member} is among the members twice. List it once.")]
    RepeatedMember { list: List, member: Member },
    #[error(
        "{disk} is the boot disk, which needs a partition table. Declare a partition on it, and \
         list that."
    )]
    BootDiskAsMember { list: List, disk: String },
    #[error("The members of {} lead in a circle. None can be built first.", arrays.join(", "))]
    Circle { arrays: Vec<String> },

    #[error("The machine has another volume group {name}.")]
    GroupNameTaken { name: String },
    #[error("There is no volume group {group:?}.")]
    UnknownGroup { group: String },
    #[error(
        "Volume group {group} has room for a volume of 1 to {} GB, not of {size}.",
        gigabytes(*room)
    )]
    VolumeDoesNotFit { group: String, room: i64, size: Size },

    /// MAAS would refuse one of the steps.
    #[error(transparent)]
    Rejected(#[from] Rejection),
}

/// What was asked of a block device or a partition that is in use. Its `Display` is the advice.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Conflict {
    #[error("{REMOVE_IT_FIRST}")]
    Removal,
    #[error(
        "The declared partitions need its place, so what uses it must be destroyed or replaced \
         first."
    )]
    Repartitioning,
    #[error("It cannot have a filesystem as well. Remove `fs_type`.")]
    Formatting,
    /// It is to be a member, and has partitions.
    #[error("List its partitions instead.")]
    JoiningWhole(List),
    /// It is to be a member, and has a filesystem or is one already.
    #[error("A member must hold nothing else. Take it out of there, or set its `fs_type = \"\"`.")]
    Joining(List),
}

/// A declared value that differs from what MAAS measured.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{attribute} = {held}, not {wanted}")]
pub struct Mismatch {
    pub attribute: &'static str,
    pub held: String,
    pub wanted: String,
}

impl Refusal {
    pub(super) fn in_use(holder: Holder, conflict: Conflict) -> Self {
        Self::InUse { holder: holder.to_string(), conflict }
    }

    /// Says which argument an ambiguous reference came from.
    pub(super) fn about(mut self, name: &'static str) -> Self {
        if let Self::Ambiguous { attribute, .. } = &mut self {
            *attribute = Some(name);
        }
        self
    }

    /// A few words to head the message.
    pub fn summary(&self) -> String {
        let summary = match self {
            Self::Ambiguous { noun, .. } => return format!("Ambiguous {noun}"),
            Self::UnknownMember { list, .. } => return format!("Unknown {}", list.noun()),
            Self::Gone => "The object is gone",
            Self::UnknownDisk { .. } | Self::NewDiskLacksSize { .. } => "Unknown disk",
            Self::TwoDisks { .. } => "This describes two disks",
            Self::RepeatedDisk { .. } => "Repeated disk",
            Self::TwoBootDisks { .. } => "Two boot disks",
            Self::DiskChanged { .. } => "The disk has changed",
            Self::AnotherDisk { .. } => "This is another disk",
            Self::NotAsDescribed { .. } => "The disk is not as described",
            Self::DiskTooSmall { .. } | Self::PartitionDoesNotFit { .. } => {
                "The partitions do not fit"
            }
            Self::PartitionsChanged { .. } => "The partitions have changed",
            Self::EmptyPartition { .. } => "Invalid size",
            Self::InUse { .. } | Self::GroupInUse { .. } => "Still in use",
            Self::MountPointTaken { .. }
            | Self::MountPointKept { .. }
            | Self::MountedTwice { .. } => "The mount point is taken",
            Self::RepeatedMember { .. } => "Repeated member",
            Self::BootDiskAsMember { .. } => "The boot disk cannot be a member",
            Self::Circle { .. } => "The members form a circle",
            Self::GroupNameTaken { .. } => "The name is taken",
            Self::UnknownGroup { .. } => "Unknown volume group",
            Self::VolumeDoesNotFit { .. } => "The volume does not fit",
            Self::Rejected(_) => "MAAS would refuse the change",
        };
        summary.to_owned()
    }

    /// The names of the arguments that may be at fault, the likeliest first.
    pub fn attributes(&self) -> Vec<&'static str> {
        match self {
            Self::Ambiguous { attribute, .. } => Vec::from_iter(*attribute),
            Self::DiskChanged { attribute, .. } | Self::AnotherDisk { attribute, .. } => {
                vec![attribute]
            }
            Self::NotAsDescribed { mismatches, .. } => {
                mismatches.iter().map(|it| it.attribute).collect()
            }
            Self::UnknownDisk { .. }
            | Self::TwoDisks { .. }
            | Self::RepeatedDisk { .. }
            | Self::GroupNameTaken { .. }
            | Self::Rejected(Rejection::NameTaken(_)) => vec!["name"],
            Self::NewDiskLacksSize { .. }
            | Self::DiskTooSmall { .. }
            | Self::VolumeDoesNotFit { .. } => vec!["size_gigabytes"],
            Self::PartitionsChanged { .. }
            | Self::EmptyPartition { .. }
            | Self::PartitionDoesNotFit { .. }
            | Self::MountPointKept { .. }
            | Self::InUse { conflict: Conflict::Repartitioning, .. } => vec!["partitions"],
            Self::InUse { conflict: Conflict::Formatting, .. } => vec!["fs_type", "partitions"],
            Self::MountPointTaken { .. } | Self::MountedTwice { .. } => {
                vec!["mount_point", "partitions"]
            }
            Self::InUse {
                conflict: Conflict::Joining(list) | Conflict::JoiningWhole(list),
                ..
            }
            | Self::UnknownMember { list, .. }
            | Self::RepeatedMember { list, .. }
            | Self::BootDiskAsMember { list, .. } => vec![list.attribute()],
            Self::TwoBootDisks { .. } => vec!["is_boot_device"],
            Self::UnknownGroup { .. } => vec!["volume_group"],
            Self::Gone
            | Self::InUse { conflict: Conflict::Removal, .. }
            | Self::GroupInUse { .. }
            | Self::Circle { .. }
            | Self::Rejected(_) => Vec::new(),
        }
    }

    /// The wanted partition whose size is at fault.
    pub fn partition(&self) -> Option<usize> {
        match self {
            Self::EmptyPartition { index, .. } | Self::PartitionDoesNotFit { index, .. } => {
                Some(*index)
            }
            _ => None,
        }
    }
}
