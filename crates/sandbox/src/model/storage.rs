//! Disks, partitions, RAID, LVM and bcache, and the arithmetic of their sizes.

use super::{Id, new_uuid};

pub const MIB: u64 = 1024 * 1024;
/// Partitions and LVM extents are whole multiples of this.
pub const ALIGNMENT: u64 = 4 * MIB;
const RAID_SUPERBLOCK: u64 = 128 * 1024;

pub fn align_down(size: u64) -> u64 {
    size - size % ALIGNMENT
}

#[derive(Clone)]
pub struct Filesystem {
    pub fstype: String,
    pub label: Option<String>,
    pub uuid: String,
    pub mount_point: Option<String>,
    pub mount_options: Option<String>,
    /// The RAID or volume group that it is a member of.
    pub group: Option<Id>,
}

impl Filesystem {
    pub fn new(fstype: &str, label: Option<&str>, mount_point: Option<&str>) -> Self {
        Self {
            fstype: fstype.into(),
            label: label.map(Into::into),
            uuid: new_uuid(),
            mount_point: mount_point.map(Into::into),
            mount_options: None,
            group: None,
        }
    }

    pub fn member(fstype: &str, group: Id) -> Self {
        Self { group: Some(group), ..Self::new(fstype, None, None) }
    }
}

/// A filesystem without a disk.
#[derive(Clone)]
pub struct Special {
    pub filesystem: Filesystem,
    /// Whether it was mounted while the machine was Allocated. A release removes those.
    pub acquired: bool,
}

#[derive(Clone)]
pub struct Partition {
    pub id: Id,
    pub number: u32,
    pub uuid: String,
    pub size: u64,
    pub bootable: bool,
    pub tags: Vec<String>,
    pub filesystem: Option<Filesystem>,
}

#[derive(Clone, Default)]
pub struct Disk {
    pub id: Id,
    pub name: String,
    pub size: u64,
    pub block_size: u64,
    pub model: String,
    pub serial: String,
    pub id_path: String,
    pub uuid: Option<String>,
    /// The RAID or volume group that provides it. A physical disk has none.
    pub group: Option<Id>,
    pub tags: Vec<String>,
    pub partitions: Vec<Partition>,
    pub filesystem: Option<Filesystem>,
}

impl Disk {
    /// What the partition table and the partitions take. A BIOS boot loader adds 1 MiB.
    pub fn partitioned_size(&self, bios: bool) -> u64 {
        let table = if bios { 6 * MIB } else { 5 * MIB };
        table + self.partitions.iter().map(|partition| partition.size).sum::<u64>()
    }

    pub fn unpartitioned_size(&self, bios: bool) -> u64 {
        align_down(self.size.saturating_sub(self.partitioned_size(bios)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GroupKind {
    Raid(u8),
    Lvm,
    /// Its one member is the backing device.
    Bcache {
        cache_set: Id,
        mode: &'static str,
    },
    /// Its one member is the cache device. It provides no disk.
    CacheSet,
}

#[derive(Clone)]
pub struct Group {
    pub id: Id,
    pub kind: GroupKind,
    pub name: String,
    pub uuid: String,
}

/// Something that can hold a filesystem.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Volume {
    Disk(Id),
    Partition(Id),
}

#[derive(Clone, Default)]
pub struct Storage {
    pub disks: Vec<Disk>,
    pub groups: Vec<Group>,
    pub special: Vec<Special>,
    pub chosen_boot_disk: Option<Id>,
    /// Whether an allocation has copied the filesystems. A release deletes the copies.
    pub has_copies: bool,
    /// Filesystems as they were before the owner of an Allocated machine changed them.
    pub before_allocation: Vec<(Volume, Option<Filesystem>)>,
}

impl Storage {
    pub fn disk(&self, id: Id) -> Option<&Disk> {
        self.disks.iter().find(|disk| disk.id == id)
    }

    pub fn disk_mut(&mut self, id: Id) -> Option<&mut Disk> {
        self.disks.iter_mut().find(|disk| disk.id == id)
    }

    pub fn partition(&self, id: Id) -> Option<(&Disk, &Partition)> {
        let mut disks = self.disks.iter();
        disks.find_map(|disk| Some((disk, disk.partitions.iter().find(|p| p.id == id)?)))
    }

    pub fn partition_mut(&mut self, id: Id) -> Option<&mut Partition> {
        self.disks.iter_mut().flat_map(|disk| &mut disk.partitions).find(|p| p.id == id)
    }

    pub fn group(&self, id: Id) -> Option<&Group> {
        self.groups.iter().find(|group| group.id == id)
    }

    /// A cache set's name is its position, so it changes when an earlier set goes.
    pub fn group_name(&self, group: &Group) -> String {
        let is_earlier = |it: &&Group| it.kind == GroupKind::CacheSet && it.id < group.id;
        match group.kind {
            GroupKind::CacheSet => {
                format!("cache{}", self.groups.iter().filter(is_earlier).count())
            }
            _ => group.name.clone(),
        }
    }

    pub fn physical_disks(&self) -> impl Iterator<Item = &Disk> {
        self.disks.iter().filter(|disk| disk.group.is_none())
    }

    /// The virtual disks that a RAID or volume group provides.
    pub fn disks_of(&self, group: Id) -> impl Iterator<Item = &Disk> {
        self.disks.iter().filter(move |disk| disk.group == Some(group))
    }

    pub fn boot_disk(&self) -> Option<&Disk> {
        let chosen = self.chosen_boot_disk.and_then(|id| self.disk(id));
        chosen.or_else(|| self.physical_disks().find(|disk| disk.size >= 512 * MIB))
    }

    /// The name that MAAS shows. That of a logical volume starts with the name of its group.
    pub fn disk_name(&self, disk: &Disk) -> String {
        match disk.group.and_then(|id| self.group(id)) {
            Some(group) if group.kind == GroupKind::Lvm => format!("{}-{}", group.name, disk.name),
            _ => disk.name.clone(),
        }
    }

    pub fn partition_name(&self, disk: &Disk, partition: &Partition) -> String {
        format!("{}-part{}", self.disk_name(disk), partition.number)
    }

    /// Every disk and partition, with its size and filesystem.
    pub fn volumes(&self) -> impl Iterator<Item = (Volume, u64, Option<&Filesystem>)> {
        self.disks.iter().flat_map(|disk| {
            let whole = (Volume::Disk(disk.id), disk.size, disk.filesystem.as_ref());
            let parts = disk.partitions.iter();
            let parts = parts.map(|p| (Volume::Partition(p.id), p.size, p.filesystem.as_ref()));
            std::iter::once(whole).chain(parts)
        })
    }

    pub fn filesystem(&self, volume: Volume) -> Option<&Filesystem> {
        self.volumes().find(|(other, ..)| *other == volume)?.2
    }

    pub fn set_filesystem(&mut self, volume: Volume, filesystem: Option<Filesystem>) {
        let slot = match volume {
            Volume::Disk(id) => self.disk_mut(id).map(|disk| &mut disk.filesystem),
            Volume::Partition(id) => self.partition_mut(id).map(|p| &mut p.filesystem),
        };
        if let Some(slot) = slot {
            *slot = filesystem;
        }
    }

    /// The members of a group, each with its size and whether it is a spare.
    pub fn members(&self, group: Id) -> impl Iterator<Item = (Volume, u64, bool)> {
        self.volumes().filter_map(move |(volume, size, filesystem)| {
            let filesystem = filesystem.filter(|filesystem| filesystem.group == Some(group))?;
            Some((volume, size, filesystem.fstype == "raid-spare"))
        })
    }

    /// Whether it is a bcache, or built on one.
    pub fn is_on_bcache(&self, volume: Volume) -> bool {
        let disk = match volume {
            Volume::Disk(id) => self.disk(id),
            Volume::Partition(id) => self.partition(id).map(|(disk, _)| disk),
        };
        disk.and_then(|disk| self.group(disk.group?)).is_some_and(|group| {
            matches!(group.kind, GroupKind::Bcache { .. })
                || self.members(group.id).any(|(member, ..)| self.is_on_bcache(member))
        })
    }

    pub fn group_size(&self, group: &Group) -> u64 {
        let sizes: Vec<u64> = self.members(group.id).map(|(_, size, _)| size).collect();
        let (total, count) = (sizes.iter().sum::<u64>(), sizes.len() as u64);
        let smallest = sizes.iter().copied().min().unwrap_or(0);
        let active = self.members(group.id).filter(|(.., spare)| !spare).count() as u64;
        let (raw, overhead) = match group.kind {
            GroupKind::Lvm => (align_down(total), count * ALIGNMENT),
            GroupKind::Bcache { .. } | GroupKind::CacheSet => (total, 0),
            GroupKind::Raid(0) => (total, count * RAID_SUPERBLOCK),
            GroupKind::Raid(1) => (smallest, RAID_SUPERBLOCK),
            GroupKind::Raid(5) => (smallest * active.saturating_sub(1), RAID_SUPERBLOCK),
            GroupKind::Raid(6) => (smallest * active.saturating_sub(2), RAID_SUPERBLOCK),
            GroupKind::Raid(_) => (smallest * active / 2, RAID_SUPERBLOCK),
        };
        raw.saturating_sub(overhead)
    }

    pub fn group_used(&self, group: &Group) -> u64 {
        self.disks_of(group.id).map(|disk| disk.size).sum()
    }

    pub fn group_free(&self, group: &Group) -> u64 {
        self.group_size(group).saturating_sub(self.group_used(group))
    }

    /// Removes a group with its virtual disks, and the groups that had no other members.
    pub fn remove_group(&mut self, id: Id) {
        for (volume, ..) in self.members(id).collect::<Vec<_>>() {
            self.set_filesystem(volume, None);
        }
        self.groups.retain(|group| group.id != id);
        self.disks.retain(|disk| disk.group != Some(id));
        let empty = self.groups.iter().find(|group| self.members(group.id).next().is_none());
        if let Some(empty) = empty {
            self.remove_group(empty.id);
        }
    }

    /// Leaves the physical disks, blank.
    pub fn clear(&mut self) {
        self.groups.clear();
        self.special.clear();
        self.disks.retain(|disk| disk.group.is_none());
        for disk in &mut self.disks {
            disk.partitions.clear();
            disk.filesystem = None;
        }
    }

    pub fn undo_allocation(&mut self) {
        self.has_copies = false;
        self.special.retain(|special| !special.acquired);
        while let Some((volume, filesystem)) = self.before_allocation.pop() {
            self.set_filesystem(volume, filesystem);
        }
    }
}
