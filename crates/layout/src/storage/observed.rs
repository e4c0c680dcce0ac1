//! A machine's storage as MAAS holds it, and how things in it are named and found.

use std::fmt;

use types::{
    BcacheId, BlockDeviceId, CacheMode, CacheSetId, PartitionId, RaidId, RaidLevel, VolumeGroupId,
};

use super::{Refusal, Seats, sizes};

pub const SWAP: &str = "swap";
/// The mount point that MAAS gives all swap, whatever it was sent.
pub const NO_MOUNT_POINT: &str = "none";
pub(super) const PATH_PREFIX: &str = "/dev/disk/by-dname/";
/// The filesystem types by which MAAS marks a member of a RAID, a volume group and the like.
const MEMBERSHIPS: [&str; 6] =
    ["raid", "raid-spare", "lvm-pv", "bcache-cache", "bcache-backing", "vmfs6"];
/// The labels and mount points in the layouts that commissioning leaves.
const DEFAULT_MOUNTS: [(&str, &str); 3] = [("efi", "/boot/efi"), ("boot", "/boot"), ("root", "/")];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The disks, the devices of RAIDs and bcaches, and the logical volumes.
    pub devices: Vec<Device>,
    pub raids: Vec<Raid>,
    pub groups: Vec<Group>,
    pub bcaches: Vec<Bcache>,
    pub cache_sets: Vec<CacheSet>,
    pub boot_disk: Option<BlockDeviceId>,
}

/// A block device. Text that MAAS lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Device {
    pub id: BlockDeviceId,
    /// A logical volume's is `<group>-<volume>`.
    pub name: String,
    pub is_physical: bool,
    pub size: i64,
    pub block_size: i64,
    pub model: String,
    pub serial: String,
    pub id_path: String,
    pub path: String,
    pub uuid: String,
    /// In the order of the disk.
    pub partitions: Vec<Partition>,
    pub contents: Contents,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partition {
    pub id: PartitionId,
    pub path: String,
    pub size: i64,
    pub bootable: bool,
    pub contents: Contents,
}

/// What both a block device and a partition can carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// A member of a RAID or a volume group has one too, whose type says so.
    pub filesystem: Option<Filesystem>,
    pub tags: Vec<String>,
    /// MAAS's summary, for messages.
    pub used_for: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filesystem {
    pub fs_type: String,
    pub label: String,
    pub mount_point: String,
    pub mount_options: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Raid {
    pub id: RaidId,
    pub name: String,
    pub level: RaidLevel,
    pub size: i64,
    pub seats: Seats,
    /// The block device that it provides.
    pub device: Option<BlockDeviceId>,
}

/// An LVM volume group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub id: VolumeGroupId,
    pub name: String,
    pub size: i64,
    pub uuid: String,
    /// It has no spares.
    pub seats: Seats,
    pub volumes: Vec<BlockDeviceId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bcache {
    pub id: BcacheId,
    pub name: String,
    pub mode: CacheMode,
    /// Its one member is the backing device.
    pub seats: Seats,
    /// A set that has lost its device is not in the layout.
    pub cache_set: CacheSetId,
    /// The block device that it provides.
    pub device: Option<BlockDeviceId>,
}

/// The fast device of one or more bcaches.
#[derive(Clone, Debug, PartialEq)]
pub struct CacheSet {
    pub id: CacheSetId,
    /// Its one member is that device.
    pub seats: Seats,
}

/// Something that can hold a filesystem, or be a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volume {
    Device(BlockDeviceId),
    Partition(PartitionId),
}

/// Something that can be made and removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Partition(PartitionId),
    Disk(BlockDeviceId),
    LogicalVolume(BlockDeviceId),
    Group(VolumeGroupId),
    Raid(RaidId),
    CacheSet(CacheSetId),
    Bcache(BcacheId),
}

/// A block device or a partition, with what it holds.
#[derive(Clone, Copy, Debug)]
pub struct Holder<'a> {
    pub volume: Volume,
    pub name: &'a str,
    pub size: i64,
    pub contents: &'a Contents,
}

impl Volume {
    /// The id. A block device and a partition can have the same one.
    pub fn number(self) -> u64 {
        match self {
            Self::Device(id) => id.0,
            Self::Partition(id) => id.0,
        }
    }

    pub fn is_partition(self) -> bool {
        matches!(self, Self::Partition(_))
    }
}

impl Object {
    /// The id. Objects of different sorts can have the same one.
    pub fn number(self) -> u64 {
        match self {
            Self::Partition(id) => id.0,
            Self::Disk(id) | Self::LogicalVolume(id) => id.0,
            Self::Group(id) => id.0,
            Self::Raid(id) => id.0,
            Self::CacheSet(id) => id.0,
            Self::Bcache(id) => id.0,
        }
    }
}

impl Device {
    pub fn holder(&self) -> Holder<'_> {
        let Self { id, name, size, contents, .. } = self;
        Holder { volume: Volume::Device(*id), name, size: *size, contents }
    }

    /// The room for more partitions, if the boot method takes none of it.
    pub(super) fn unpartitioned(&self) -> i64 {
        sizes::partitionable(self.size) - self.partitions.iter().map(|it| it.size).sum::<i64>()
    }
}

impl Partition {
    pub fn holder(&self) -> Holder<'_> {
        let Self { id, path, size, contents, .. } = self;
        let name = path.rsplit('/').next().unwrap_or(path);
        Holder { volume: Volume::Partition(*id), name, size: *size, contents }
    }
}

impl Group {
    /// The name of one of its volumes, without the group's.
    pub fn short_name<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix(&format!("{}-", self.name)).unwrap_or(name)
    }
}

impl<'a> Holder<'a> {
    /// Whether it is part of a RAID, a volume group or a cache.
    pub fn is_member(self) -> bool {
        self.contents.filesystem.as_ref().is_some_and(|it| MEMBERSHIPS.contains(&&*it.fs_type))
    }

    /// Whether it has neither a filesystem nor a membership.
    pub fn is_empty(self) -> bool {
        self.contents.filesystem.is_none()
    }

    /// Its filesystem. A membership does not count as one.
    pub fn filesystem(self) -> Option<&'a Filesystem> {
        self.contents.filesystem.as_ref().filter(|_| !self.is_member())
    }

    /// Empty if it is not mounted.
    pub fn mount_point(self) -> &'a str {
        self.filesystem().map_or("", |it| &it.mount_point)
    }

    /// Whether it is mounted just as commissioning leaves it.
    pub fn is_default_mount(self) -> bool {
        self.filesystem().is_some_and(|it| DEFAULT_MOUNTS.contains(&(&it.label, &it.mount_point)))
    }
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.name, self.contents.used_for)
    }
}

impl Layout {
    pub fn device(&self, id: BlockDeviceId) -> Option<&Device> {
        self.devices.iter().find(|device| device.id == id)
    }

    pub fn raid(&self, id: RaidId) -> Option<&Raid> {
        self.raids.iter().find(|raid| raid.id == id)
    }

    pub fn group(&self, id: VolumeGroupId) -> Option<&Group> {
        self.groups.iter().find(|group| group.id == id)
    }

    pub fn bcache(&self, id: BcacheId) -> Option<&Bcache> {
        self.bcaches.iter().find(|bcache| bcache.id == id)
    }

    pub fn cache_set(&self, id: CacheSetId) -> Option<&CacheSet> {
        self.cache_sets.iter().find(|set| set.id == id)
    }

    /// Whether it has a member of something that no step removes, such as a VMFS datastore.
    pub(super) fn has_strays(&self) -> bool {
        let is_seated = |volume| self.arrays().any(|(.., seats)| seats.contains(volume));
        self.holders().any(|it| it.is_member() && !is_seated(it.volume))
    }

    pub fn holders(&self) -> impl Iterator<Item = Holder<'_>> {
        let partitions = self.devices.iter().flat_map(|device| &device.partitions);
        self.devices.iter().map(Device::holder).chain(partitions.map(Partition::holder))
    }

    pub fn holder(&self, volume: Volume) -> Option<Holder<'_>> {
        self.holders().find(|holder| holder.volume == volume)
    }

    /// The block device that has this partition.
    pub fn device_with(&self, partition: PartitionId) -> Option<&Device> {
        self.devices.iter().find(|it| it.partitions.iter().any(|own| own.id == partition))
    }

    /// The volume group that has this logical volume.
    pub fn group_with(&self, volume: BlockDeviceId) -> Option<&Group> {
        self.groups.iter().find(|group| group.volumes.contains(&volume))
    }

    pub fn volumes_in<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Device> {
        group.volumes.iter().filter_map(|id| self.device(*id))
    }

    /// The logical volume that has this name, without the group's.
    pub fn volume_named<'a>(&'a self, group: &'a Group, name: &str) -> Option<&'a Device> {
        self.volumes_in(group).find(|volume| group.short_name(&volume.name) == name)
    }

    /// The name that MAAS wants unique on the machine. A logical volume's lacks its group's.
    pub(super) fn own_name<'a>(&self, device: &'a Device) -> &'a str {
        self.group_with(device.id).map_or(&device.name, |group| group.short_name(&device.name))
    }

    /// The RAIDs, volume groups, bcaches and cache sets, each with its name and its members.
    pub(super) fn arrays(&self) -> impl Iterator<Item = (Object, &str, &Seats)> {
        let raids = self.raids.iter().map(|it| (Object::Raid(it.id), &*it.name, &it.seats));
        raids
            .chain(self.groups.iter().map(|it| (Object::Group(it.id), &*it.name, &it.seats)))
            .chain(self.bcaches.iter().map(|it| (Object::Bcache(it.id), &*it.name, &it.seats)))
            .chain(self.cache_sets.iter().map(|it| (Object::CacheSet(it.id), "", &it.seats)))
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = Object> {
        let disks = self.devices.iter().filter(|it| it.is_physical).map(|it| Object::Disk(it.id));
        let partitions = self.devices.iter().flat_map(|device| &device.partitions);
        let volumes = self.groups.iter().flat_map(|group| &group.volumes);
        (disks.chain(partitions.map(|it| Object::Partition(it.id))))
            .chain(volumes.map(|id| Object::LogicalVolume(*id)))
            .chain(self.arrays().map(|(array, ..)| array))
    }

    pub(super) fn sizes<'a>(&self, volumes: impl IntoIterator<Item = &'a Volume>) -> Vec<i64> {
        volumes.into_iter().filter_map(|it| Some(self.holder(*it)?.size)).collect()
    }

    /// Whether it could become a member of a RAID or a volume group.
    pub fn is_free(&self, holder: Holder) -> bool {
        holder.is_empty()
            && match holder.volume {
                Volume::Partition(_) => true,
                Volume::Device(id) => {
                    self.boot_disk != Some(id)
                        && self.device(id).is_some_and(|it| it.partitions.is_empty())
                }
            }
    }

    /// The volume group of MAAS's LVM layout, if it is on `disk` and nobody has added to it.
    pub fn default_group(&self, disk: &Device) -> Option<&Group> {
        let is_on_disk = |member| disk.partitions.iter().any(|it| it.holder().volume == member);
        let is_root = |volume: &Device| {
            let is_labelled = volume.holder().filesystem().is_some_and(|it| it.label == "root");
            volume.name == "vgroot-lvroot" && is_labelled
        };
        self.groups.iter().find(|group| {
            group.seats.all().all(is_on_disk)
                && group.volumes.len() == 1
                && self.volumes_in(group).all(is_root)
        })
    }

    /// Whether it has nothing that somebody made: at most the flat or the LVM layout.
    pub fn is_as_commissioned(&self) -> bool {
        let is_default = |it: Holder| it.filesystem().is_none() || it.is_default_mount();
        self.raids.is_empty() && self.bcaches.is_empty() && self.holders().all(is_default)
    }

    /// By id, name or path.
    pub fn find_device(&self, text: &str) -> Result<Option<&Device>, Refusal> {
        pick("block device", text, &self.devices, |it| {
            (it.id.0, vec![&it.name, &it.id_path, &it.path])
        })
    }

    /// By id or name.
    pub fn find_raid(&self, text: &str) -> Result<Option<&Raid>, Refusal> {
        pick("RAID", text, &self.raids, |it| (it.id.0, vec![&it.name]))
    }

    /// By id or name.
    pub fn find_group(&self, text: &str) -> Result<Option<&Group>, Refusal> {
        pick("volume group", text, &self.groups, |it| (it.id.0, vec![&it.name]))
            .map_err(|refusal| refusal.about("volume_group"))
    }
}

/// The name in the `path` of a block device or a partition. Any other text stays as it is.
pub fn name_in_path(text: &str) -> &str {
    text.strip_prefix(PATH_PREFIX).unwrap_or(text)
}

/// The one of `all` that has `text` as its id or as one of its names.
pub(super) fn pick<'a, T>(
    noun: &'static str,
    text: &str,
    all: &'a [T],
    names: impl Fn(&'a T) -> (u64, Vec<&'a str>),
) -> Result<Option<&'a T>, Refusal> {
    let fits = |one: &&'a T| {
        let (id, names) = names(one);
        id.to_string() == text || !text.is_empty() && names.contains(&text)
    };
    only(noun, text, all.iter().filter(fits).collect(), |one| format!("id {}", names(one).0))
}

/// The one match of a reference, if any. `name` describes a candidate when there are several.
pub(super) fn only<T>(
    noun: &'static str,
    reference: &str,
    mut matches: Vec<T>,
    name: impl Fn(&T) -> String,
) -> Result<Option<T>, Refusal> {
    if matches.len() > 1 {
        let (reference, candidates) = (reference.to_owned(), matches.iter().map(name).collect());
        return Err(Refusal::Ambiguous { noun, reference, candidates, attribute: None });
    }
    Ok(matches.pop())
}
