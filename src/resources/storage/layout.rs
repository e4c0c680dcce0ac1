//! A machine's storage as MAAS holds it, and how things in it are named and found.

use std::sync::Arc;

use super::ids::Sort;
use crate::prelude::api::Volume;
use crate::prelude::*;
use fleet::only;

/// The filesystem types by which MAAS marks a member of a RAID, a volume group and the like.
const MEMBERSHIPS: [&str; 6] =
    ["raid", "raid-spare", "lvm-pv", "bcache-cache", "bcache-backing", "vmfs6"];
/// The labels and mount points in the layouts that commissioning leaves.
const DEFAULT_MOUNTS: [(&str, &str); 3] = [("efi", "/boot/efi"), ("boot", "/boot"), ("root", "/")];

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub machine: Arc<api::Machine>,
    pub raids: Vec<api::Raid>,
    pub groups: Vec<api::VolumeGroup>,
}

/// A block device or a partition, with what it holds.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub volume: Volume,
    pub name: &'a str,
    pub filesystem: Option<&'a api::Filesystem>,
    used_for: &'a str,
}

impl<'a> Holder<'a> {
    pub fn device(device: &'a api::BlockDevice) -> Self {
        let api::BlockDevice { id, name, filesystem, used_for, .. } = device;
        Self { volume: Volume::Device(*id), name, filesystem: filesystem.as_ref(), used_for }
    }

    pub fn partition(partition: &'a api::Partition) -> Self {
        let api::Partition { id, device_id, path, filesystem, used_for, .. } = partition;
        let volume = Volume::Partition { device_id: *device_id, id: *id };
        let name = path.rsplit('/').next().unwrap_or(path);
        Self { volume, name, filesystem: filesystem.as_ref(), used_for }
    }

    pub fn id(&self) -> u64 {
        match self.volume {
            Volume::Device(id) => id.into(),
            Volume::Partition { id, .. } => id.into(),
        }
    }

    pub fn is_partition(&self) -> bool {
        matches!(self.volume, Volume::Partition { .. })
    }

    /// Whether it is part of a RAID, a volume group or a cache.
    pub fn is_member(&self) -> bool {
        self.filesystem.is_some_and(|it| MEMBERSHIPS.contains(&it.fstype.as_str()))
    }

    /// Whether it is mounted just as commissioning leaves it.
    pub fn is_default_mount(&self) -> bool {
        self.filesystem.is_some_and(|it| DEFAULT_MOUNTS.contains(&(&it.label, &it.mount_point)))
    }

    pub fn in_use(&self, advice: &str) -> Diagnostic {
        Diagnostic::error(STILL_IN_USE, format!("{self} is in use. {advice}"))
    }
}

impl std::fmt::Display for Holder<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} ({})", self.name, self.used_for)
    }
}

impl Layout {
    pub fn device(&self, id: BlockDeviceId) -> Option<&api::BlockDevice> {
        self.machine.blockdevice_set.iter().find(|device| device.id == id)
    }

    pub fn raid(&self, id: RaidId) -> Option<&api::Raid> {
        self.raids.iter().find(|raid| raid.id == id)
    }

    pub fn group(&self, id: VolumeGroupId) -> Option<&api::VolumeGroup> {
        self.groups.iter().find(|group| group.id == id)
    }

    /// By id or name.
    pub fn find_group(&self, text: &str) -> Result<Option<&api::VolumeGroup>> {
        let text = Sort::Group.bare(text);
        pick("volume group", text, &self.groups, |group| (group.id, vec![&group.name]))
    }

    /// By id, name or path.
    pub fn find_device(&self, text: &str) -> Result<Option<&api::BlockDevice>> {
        pick("block device", text, &self.machine.blockdevice_set, |device| {
            (device.id, vec![&device.name, &device.id_path, &device.path])
        })
    }

    pub fn is_boot_disk(&self, id: BlockDeviceId) -> bool {
        self.machine.boot_disk.as_ref().is_some_and(|disk| disk.id == id)
    }

    /// Whether it could become a member of a RAID or a volume group.
    pub fn is_free(&self, holder: Holder) -> bool {
        let whole = self.device(holder.id().into()).filter(|_| !holder.is_partition());
        holder.filesystem.is_none()
            && whole.is_none_or(|disk| disk.partitions.is_empty() && !self.is_boot_disk(disk.id))
    }

    pub fn holders(&self) -> impl Iterator<Item = Holder<'_>> {
        let devices = &self.machine.blockdevice_set;
        let partitions = devices.iter().flat_map(|device| &device.partitions);
        devices.iter().map(Holder::device).chain(partitions.map(Holder::partition))
    }

    pub fn holder(&self, volume: Volume) -> Option<Holder<'_>> {
        self.holders().find(|holder| holder.volume == volume)
    }

    /// The volume group of MAAS's LVM layout, if it is on `disk` and nobody has added to it.
    pub fn default_group(&self, disk: &api::BlockDevice) -> Option<&api::VolumeGroup> {
        let is_on_disk = |member: &api::Member| {
            disk.partitions.iter().any(|own| member.partition() == Some(own.id))
        };
        let is_root = |volume: &api::BlockDevice| {
            let is_labelled = volume.filesystem.as_ref().is_some_and(|it| it.label == "root");
            volume.name == "vgroot-lvroot" && is_labelled
        };
        self.groups.iter().find(|group| {
            group.devices.iter().all(is_on_disk)
                && matches!(group.logical_volumes.as_slice(), [only] if is_root(only))
        })
    }
}

/// The name in the `path` of a block device or a partition. Any other text stays as it is.
pub fn name_in_path(text: &str) -> &str {
    text.strip_prefix("/dev/disk/by-dname/").unwrap_or(text)
}

/// In the order of the disk. MAAS lists them in none, but only ever appends one.
pub fn partitions(device: &api::BlockDevice) -> Vec<&api::Partition> {
    let mut all: Vec<_> = device.partitions.iter().collect();
    all.sort_by_key(|partition| partition.id);
    all
}

/// The one of `all` that has `text` as its id or as one of its names.
pub fn pick<'a, T, K: std::fmt::Display>(
    noun: &'static str,
    text: &str,
    all: &'a [T],
    names: impl Fn(&'a T) -> (K, Vec<&'a str>),
) -> Result<Option<&'a T>> {
    let fits = |one: &&'a T| {
        let (id, names) = names(one);
        id.to_string() == text || !text.is_empty() && names.contains(&text)
    };
    Ok(only(noun, text, all.iter().filter(fits), |one| format!("id {}", names(one).0))?)
}
