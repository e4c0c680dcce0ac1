//! The writes that change a machine's storage, and how they name what does not exist yet.

use types::{
    BcacheId, BlockDeviceId, CacheMode, CacheSetId, PartitionId, RaidId, RaidLevel, VolumeGroupId,
};

use super::{Object, Seats, Volume};

/// What a step acts on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle<Id> {
    /// It was there before the first step.
    Held(Id),
    /// The objects that the steps make are counted from 0. For a RAID or a bcache this means its
    /// block device.
    Made(usize),
}

/// One write. A plan never changes or removes what it has made, so those steps take plain ids.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Removes everything but the disks.
    Blank,
    CreateDisk(DeviceFields),
    /// Also renames and resizes a logical volume.
    UpdateDevice(BlockDeviceId, DeviceFields),
    DeleteDisk(BlockDeviceId),
    SetBootDisk(Handle<BlockDeviceId>),
    /// Without a size it takes the rest of the device.
    AddPartition {
        device: Handle<BlockDeviceId>,
        size: Option<i64>,
        bootable: Option<bool>,
    },
    DeletePartition(PartitionId),
    Format {
        volume: Handle<Volume>,
        fs_type: String,
        label: String,
    },
    Unformat(Volume),
    Mount {
        volume: Handle<Volume>,
        at: String,
        options: String,
    },
    Unmount(Volume),
    AddTag(Handle<Volume>, String),
    RemoveTag(Volume, String),
    CreateRaid {
        name: String,
        level: RaidLevel,
        active: Vec<Handle<Volume>>,
        spares: Vec<Handle<Volume>>,
    },
    /// Gives all the members that it is to have.
    UpdateRaid {
        id: RaidId,
        name: String,
        active: Vec<Handle<Volume>>,
        spares: Vec<Handle<Volume>>,
    },
    DeleteRaid(RaidId),
    CreateGroup {
        name: String,
        members: Vec<Handle<Volume>>,
    },
    /// Gives all the members that it is to have.
    UpdateGroup {
        id: VolumeGroupId,
        name: String,
        members: Vec<Handle<Volume>>,
    },
    DeleteGroup(VolumeGroupId),
    CreateVolume {
        group: Handle<VolumeGroupId>,
        name: String,
        size: i64,
    },
    DeleteVolume {
        group: VolumeGroupId,
        id: BlockDeviceId,
    },
    CreateCacheSet(Handle<Volume>),
    DeleteCacheSet(CacheSetId),
    CreateBcache {
        name: String,
        mode: CacheMode,
        backing: Handle<Volume>,
        cache_set: Handle<CacheSetId>,
    },
    UpdateBcache {
        id: BcacheId,
        name: String,
        mode: CacheMode,
    },
    DeleteBcache(BcacheId),
}

/// The fields of a block device that a step sets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceFields {
    pub name: Option<String>,
    pub size: Option<i64>,
    pub block_size: Option<i64>,
    pub model: Option<String>,
    pub serial: Option<String>,
    pub id_path: Option<String>,
}

/// What the steps so far have made, each with the volume that it provides. Resolves handles.
#[derive(Clone, Debug, Default)]
pub struct Made(Vec<(Object, Option<Volume>)>);

impl Made {
    /// Adds anything but a RAID or a bcache.
    pub fn add(&mut self, object: Object) {
        let volume = match object {
            Object::Disk(id) | Object::LogicalVolume(id) => Some(Volume::Device(id)),
            Object::Partition(id) => Some(Volume::Partition(id)),
            Object::Group(_) | Object::Raid(_) | Object::CacheSet(_) | Object::Bcache(_) => None,
        };
        self.0.push((object, volume));
    }

    pub fn add_raid(&mut self, id: RaidId, device: Option<BlockDeviceId>) {
        self.0.push((Object::Raid(id), device.map(Volume::Device)));
    }

    pub fn add_bcache(&mut self, id: BcacheId, device: Option<BlockDeviceId>) {
        self.0.push((Object::Bcache(id), device.map(Volume::Device)));
    }

    pub fn objects(&self) -> impl Iterator<Item = Object> {
        self.0.iter().map(|(object, _)| *object)
    }

    pub fn volume(&self, handle: Handle<Volume>) -> Option<Volume> {
        match handle {
            Handle::Held(volume) => Some(volume),
            Handle::Made(index) => self.0.get(index)?.1,
        }
    }

    pub fn device(&self, handle: Handle<BlockDeviceId>) -> Option<BlockDeviceId> {
        match handle {
            Handle::Held(id) => Some(id),
            Handle::Made(index) => match self.0.get(index)? {
                (_, Some(Volume::Device(id))) => Some(*id),
                _ => None,
            },
        }
    }

    pub fn group(&self, handle: Handle<VolumeGroupId>) -> Option<VolumeGroupId> {
        match handle {
            Handle::Held(id) => Some(id),
            Handle::Made(index) => match self.0.get(index)? {
                (Object::Group(id), _) => Some(*id),
                _ => None,
            },
        }
    }

    pub fn cache_set(&self, handle: Handle<CacheSetId>) -> Option<CacheSetId> {
        match handle {
            Handle::Held(id) => Some(id),
            Handle::Made(index) => match self.0.get(index)? {
                (Object::CacheSet(id), _) => Some(*id),
                _ => None,
            },
        }
    }

    pub fn seats(&self, active: &[Handle<Volume>], spares: &[Handle<Volume>]) -> Option<Seats> {
        let resolve = |all: &[_]| all.iter().map(|it| self.volume(*it)).collect::<Option<_>>();
        Some(Seats { active: resolve(active)?, spares: resolve(spares)? })
    }

    pub(super) fn volume_handle(&self, volume: Volume) -> Handle<Volume> {
        self.handle(volume, |(_, own)| *own == Some(volume))
    }

    pub(super) fn device_handle(&self, id: BlockDeviceId) -> Handle<BlockDeviceId> {
        self.handle(id, |(_, own)| *own == Some(Volume::Device(id)))
    }

    pub(super) fn group_handle(&self, id: VolumeGroupId) -> Handle<VolumeGroupId> {
        self.handle(id, |(own, _)| *own == Object::Group(id))
    }

    pub(super) fn cache_set_handle(&self, id: CacheSetId) -> Handle<CacheSetId> {
        self.handle(id, |(own, _)| *own == Object::CacheSet(id))
    }

    fn handle<Id>(&self, id: Id, is_it: impl Fn(&(Object, Option<Volume>)) -> bool) -> Handle<Id> {
        self.0.iter().position(is_it).map_or(Handle::Held(id), Handle::Made)
    }
}
