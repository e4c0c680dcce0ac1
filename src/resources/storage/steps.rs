//! The writes that change a machine's storage: what each does, and what is lost by it.

use super::layout::{Holder, Layout};
use crate::prelude::api::Volume;
use crate::prelude::*;

/// The block device or partition that a step acts on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Held(Volume),
    /// The one that the steps before made last.
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    CreateDisk(api::BlockDeviceParams),
    UpdateDevice(BlockDeviceId, api::BlockDeviceParams),
    DeleteDisk(BlockDeviceId),
    /// Without an id, this and `AddPartition` mean the disk that was just created.
    SetBootDisk(Option<BlockDeviceId>),
    AddPartition(Option<BlockDeviceId>, api::PartitionParams),
    DeletePartition {
        device_id: BlockDeviceId,
        id: PartitionId,
    },
    Format {
        target: Target,
        fs_type: String,
        label: String,
    },
    Unformat(Volume),
    Mount {
        target: Target,
        at: String,
        options: String,
    },
    Unmount(Volume),
    AddTag(Target, String),
    RemoveTag(Volume, String),
    CreateRaid(api::RaidParams),
    UpdateRaid(RaidId, api::RaidParams),
    DeleteRaid(RaidId),
    CreateGroup(api::VolumeGroupParams),
    UpdateGroup(VolumeGroupId, api::VolumeGroupParams),
    DeleteGroup(VolumeGroupId),
    CreateVolume(VolumeGroupId, api::LogicalVolumeParams),
    DeleteVolume {
        group_id: VolumeGroupId,
        id: BlockDeviceId,
    },
}

/// What the steps so far have made.
#[derive(Default)]
pub struct Made {
    /// The id of the disk, RAID, volume group or logical volume.
    pub id: Option<u64>,
    pub newest: Option<Volume>,
    pub partitions: Vec<PartitionId>,
}

impl Made {
    fn nothing() -> Diagnostic {
        Diagnostic::bug("A storage step refers to something that no earlier step made")
    }

    pub fn volume(&self, target: Target) -> Result<Volume> {
        match target {
            Target::Held(volume) => Ok(volume),
            Target::New => self.newest.ok_or_else(Self::nothing),
        }
    }

    pub fn disk(&self, id: Option<BlockDeviceId>) -> Result<BlockDeviceId> {
        id.or(self.id.map(BlockDeviceId)).ok_or_else(Self::nothing)
    }

    pub fn device(id: BlockDeviceId) -> Self {
        Self { id: Some(id.into()), newest: Some(Volume::Device(id)), ..Self::default() }
    }
}

impl Step {
    pub async fn run(&self, maas: api::StorageWriter<'_>, made: &mut Made) -> Result<()> {
        match self {
            Self::CreateDisk(disk) => {
                *made = Made::device(maas.create_block_device(disk).await?.id)
            }
            Self::UpdateDevice(id, change) => drop(maas.update_block_device(*id, change).await?),
            Self::DeleteDisk(id) => maas.delete_block_device(*id).await?,
            Self::SetBootDisk(id) => maas.set_boot_disk(made.disk(*id)?).await?,
            Self::AddPartition(disk, partition) => {
                let device_id = made.disk(*disk)?;
                let id = maas.create_partition(device_id, partition).await?.id;
                made.newest = Some(Volume::Partition { device_id, id });
                made.partitions.push(id);
            }
            Self::DeletePartition { device_id, id } => {
                maas.delete_partition(*device_id, *id).await?;
            }
            Self::Format { target, fs_type, label } => {
                let label = Some(label.as_str()).filter(|label| !label.is_empty());
                maas.format(made.volume(*target)?, fs_type, label).await?;
            }
            Self::Unformat(volume) => drop(maas.unformat(*volume).await?),
            Self::Mount { target, at, options } => {
                maas.mount(made.volume(*target)?, at, Some(options)).await?;
            }
            Self::Unmount(volume) => drop(maas.unmount(*volume).await?),
            Self::AddTag(target, tag) => drop(maas.add_tag(made.volume(*target)?, tag).await?),
            Self::RemoveTag(volume, tag) => drop(maas.remove_tag(*volume, tag).await?),
            Self::CreateRaid(raid) => {
                let raid = maas.create_raid(raid).await?;
                let newest = raid.virtual_device.map(|device| Volume::Device(device.id));
                *made = Made { id: Some(raid.id.into()), newest, ..Made::default() };
            }
            Self::UpdateRaid(id, raid) => drop(maas.update_raid(*id, raid).await?),
            Self::DeleteRaid(id) => maas.delete_raid(*id).await?,
            Self::CreateGroup(group) => {
                made.id = Some(maas.create_volume_group(group).await?.id.into())
            }
            Self::UpdateGroup(id, group) => drop(maas.update_volume_group(*id, group).await?),
            Self::DeleteGroup(id) => maas.delete_volume_group(*id).await?,
            Self::CreateVolume(group_id, volume) => {
                *made = Made::device(maas.create_logical_volume(*group_id, volume).await?.id);
            }
            Self::DeleteVolume { group_id, id } => {
                maas.delete_logical_volume(*group_id, *id).await?;
            }
        }
        Ok(())
    }

    /// The block device or partition whose filesystem or mount this step removes.
    pub fn clears(&self) -> Option<Volume> {
        match *self {
            Self::DeletePartition { device_id, id } => Some(Volume::Partition { device_id, id }),
            Self::DeleteVolume { id, .. } => Some(Volume::Device(id)),
            Self::Unformat(volume)
            | Self::Unmount(volume)
            | Self::Format { target: Target::Held(volume), .. } => Some(volume),
            _ => None,
        }
    }

    /// What the step takes away, where Terraform's own diff may not show it. The diff of a create
    /// shows nothing of what is there already.
    pub fn loss(&self, layout: &Layout, is_create: bool) -> Option<String> {
        let cleared = self.clears().and_then(|volume| layout.holder(volume));
        match self {
            Self::DeletePartition { .. } | Self::DeleteVolume { .. } => {
                Some(format!("deletes {}", cleared?))
            }
            Self::DeleteGroup(id) => {
                Some(format!("deletes volume group {}", layout.group(*id)?.name))
            }
            Self::Unformat(_) | Self::Format { .. } => {
                let formatted = cleared.filter(|holder| holder.filesystem.is_some())?;
                Some(format!("removes the filesystem of {formatted}"))
            }
            Self::Unmount(_) => {
                let is_unseen = |holder: &Holder| is_create || holder.is_default_mount();
                Some(format!("unmounts {}", cleared.filter(is_unseen)?))
            }
            Self::RemoveTag(volume, tag) if is_create => {
                Some(format!("removes the tag {tag:?} from {}", layout.holder(*volume)?.name))
            }
            Self::UpdateDevice(id, change) if is_create => {
                Some(format!("renames {} to {}", layout.device(*id)?.name, change.name.as_ref()?))
            }
            _ => None,
        }
    }
}
