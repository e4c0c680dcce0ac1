//! The arguments of a whole layout.

use std::collections::BTreeMap;

use crate::prelude::*;
use crate::shared::storage::filesystem;
use layout::storage::profile::units;
use maas::{CacheMode, RaidLevel};
use plugin::model::{Spelled, Spelling};

/// A size with a unit.
pub struct Bytes;

impl Spelling for Bytes {
    fn canonical(text: &str) -> Result<String, String> {
        units::parse_bytes(text).map(units::exact)
    }
}

/// A size with a unit, a percentage, or nothing for the rest.
pub struct Portion;

impl Spelling for Portion {
    fn canonical(text: &str) -> Result<String, String> {
        units::parse_size(text).map(units::spell)
    }
}

/// The disks of a machine, and all that is built on them.
#[derive(Clone, Default, Model)]
pub struct StorageLayout {
    /// The disks to use, under keys of your choice. Those that no key picks are left blank.
    #[tf(dynamic)]
    pub disks: BTreeMap<String, Disks>,
    /// The software RAIDs, by name.
    #[tf(dynamic, unset_is_empty)]
    pub raids: BTreeMap<String, Raid>,
    /// The LVM volume groups, by name.
    #[tf(dynamic, unset_is_empty)]
    pub volume_groups: BTreeMap<String, VolumeGroup>,
    /// The bcaches, by name.
    #[tf(dynamic, unset_is_empty)]
    pub bcaches: BTreeMap<String, Bcache>,
}

/// One or more disks that are laid out alike.
#[derive(Clone, Model)]
pub struct Disks {
    /// The traits that a disk must have, all of them. It may not be empty.
    #[tf(unread)]
    pub(super) r#match: Match,
    /// How many disks to take.
    #[tf(default = 1, range = 1..=1024)]
    pub(super) count: i64,
    /// Whether the machine boots from the first of them. If no key has it, the machine boots from
    /// a disk that holds `/boot/efi`, or else `/boot`, or else `/`.
    #[tf(unset_is_empty)]
    pub(super) boot: bool,
    /// The partitions that each disk gets, in order.
    #[tf(dynamic, unset_is_empty)]
    pub(super) partitions: Vec<Partition>,
    /// The filesystem. Leave it out for a member of a RAID, a volume group or a bcache.
    #[tf(unset_is_empty, clearable, one_of = filesystem::TYPES)]
    pub(super) fs_type: Text,
    /// Where it is mounted, or `none` to use swap. Only the first disk is mounted.
    #[tf(unset_is_empty)]
    pub(super) mount_point: Text,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(unset_is_empty)]
    pub(super) mount_options: Text,
    /// The filesystem's label.
    #[tf(unset_is_empty)]
    pub(super) label: Text,
}

/// How disks are picked.
#[derive(Clone, Model)]
pub struct Match {
    /// The name in MAAS, such as `sda`.
    pub(super) name: Option<Text>,
    /// The serial number. The namespaces of one NVMe drive share it.
    pub(super) serial: Option<Text>,
    /// The path that is the same at every boot.
    pub(super) id_path: Option<Text>,
    /// The whole name of the model.
    pub(super) model: Option<Text>,
    /// Tags that the disk has, such as `ssd` or `rotary`.
    pub(super) tags: Option<Set<Text>>,
    /// The least size, with a unit, such as `400GB`.
    pub(super) min_size: Option<Spelled<Bytes>>,
    /// The greatest size, with a unit.
    pub(super) max_size: Option<Spelled<Bytes>>,
    /// Which to take if more than `count` match, which is otherwise an error. Ties go by serial.
    #[tf(one_of = ["smallest", "largest"])]
    pub(super) pick: Option<String>,
}

/// A partition.
#[derive(Clone, Model)]
pub struct Partition {
    /// Its name in a member, as in `key.name`.
    #[tf(unset_is_empty)]
    pub(super) name: Text,
    /// A size with a unit, such as `512MiB` or `40GB`, or a percentage of the disk. MAAS rounds it
    /// down to 4 MiB. One partition may leave it out, and takes the rest.
    #[tf(unset_is_empty)]
    pub(super) size: Spelled<Portion>,
    /// Whether it has the boot flag. Unset, the one for `/boot/efi` gets it.
    pub(super) bootable: Option<bool>,
    /// The filesystem. Leave it out for a member of a RAID, a volume group or a bcache.
    #[tf(unset_is_empty, clearable, one_of = filesystem::TYPES)]
    pub(super) fs_type: Text,
    /// Where it is mounted, or `none` to use swap. Only the first disk is mounted.
    #[tf(unset_is_empty)]
    pub(super) mount_point: Text,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(unset_is_empty)]
    pub(super) mount_options: Text,
    /// The filesystem's label.
    #[tf(unset_is_empty)]
    pub(super) label: Text,
}

/// A software RAID.
#[derive(Clone, Model)]
pub struct Raid {
    /// The RAID level.
    #[tf(one_of = ["0", "1", "5", "6", "10"])]
    pub(super) level: Choice<RaidLevel>,
    /// Each is the key of disks, a RAID or a bcache, or `key.partition`, or `group.volume`. A key
    /// stands for all of its disks.
    pub(super) members: Set<String>,
    /// The spares, written as `members` are.
    #[tf(unset_is_empty)]
    pub(super) spares: Set<String>,
    /// The filesystem. Leave it out for a member of a RAID, a volume group or a bcache.
    #[tf(unset_is_empty, clearable, one_of = filesystem::TYPES)]
    pub(super) fs_type: Text,
    /// Where it is mounted, or `none` to use swap.
    #[tf(unset_is_empty)]
    pub(super) mount_point: Text,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(unset_is_empty)]
    pub(super) mount_options: Text,
    /// The filesystem's label.
    #[tf(unset_is_empty)]
    pub(super) label: Text,
}

/// An LVM volume group.
#[derive(Clone, Model)]
pub struct VolumeGroup {
    /// Its physical volumes, written as a RAID's `members` are.
    pub(super) members: Set<String>,
    /// Its logical volumes, by name.
    #[tf(dynamic, unset_is_empty)]
    pub(super) volumes: BTreeMap<String, Volume>,
}

/// A logical volume.
#[derive(Clone, Model)]
pub struct Volume {
    /// A size with a unit, or a percentage of the group. One volume may leave it out, and takes the
    /// rest.
    #[tf(unset_is_empty)]
    pub(super) size: Spelled<Portion>,
    /// The filesystem. Leave it out for a member of a RAID, a volume group or a bcache.
    #[tf(unset_is_empty, clearable, one_of = filesystem::TYPES)]
    pub(super) fs_type: Text,
    /// Where it is mounted, or `none` to use swap.
    #[tf(unset_is_empty)]
    pub(super) mount_point: Text,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(unset_is_empty)]
    pub(super) mount_options: Text,
    /// The filesystem's label.
    #[tf(unset_is_empty)]
    pub(super) label: Text,
}

/// A slow device with a fast one in front of it.
#[derive(Clone, Model)]
pub struct Bcache {
    /// The slow device: one disk, partition or RAID, written as a member is.
    pub(super) backing: String,
    /// The fast device, which several bcaches may share.
    pub(super) cache: String,
    /// The cache mode. With `writeback`, data is lost if the cache fails.
    #[tf(default = "writethrough", one_of = ["writeback", "writethrough", "writearound"])]
    pub(super) mode: Choice<CacheMode>,
    /// The filesystem. Leave it out for a member of a RAID, a volume group or a bcache.
    #[tf(unset_is_empty, clearable, one_of = filesystem::TYPES)]
    pub(super) fs_type: Text,
    /// Where it is mounted, or `none` to use swap.
    #[tf(unset_is_empty)]
    pub(super) mount_point: Text,
    /// Comma-separated options for `/etc/fstab`.
    #[tf(unset_is_empty)]
    pub(super) mount_options: Text,
    /// The filesystem's label.
    #[tf(unset_is_empty)]
    pub(super) label: Text,
}

/// The disks that each key has picked, in order.
pub type Devices = BTreeMap<String, Vec<Device>>;

/// A disk that a key has picked.
#[derive(Clone, PartialEq, Model)]
pub struct Device {
    /// The id of its block device.
    pub(super) id: NumericId<BlockDeviceId>,
    /// Its name in MAAS.
    pub(super) name: String,
    /// Its serial number, or empty.
    pub(super) serial: String,
    /// Its size in bytes.
    pub(super) size: i64,
    /// The path that is the same at every boot, or empty.
    pub(super) id_path: String,
}
