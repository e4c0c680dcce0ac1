//! Clears the way for what is wanted, and refuses where that would take what the scope does not own.

use types::{BlockDeviceId, VolumeGroupId};

use super::{Planner, Result};
use crate::storage::{Conflict, DeviceFields, Object, Refusal, Step, Volume};

impl Planner {
    /// Arrays go before what they stand on, and the last partition of a disk goes first.
    pub(super) fn remove_unwanted(&mut self) -> Result<()> {
        while let Some(object) = self.unsettled.last().copied() {
            self.remove(object)?;
        }
        Ok(())
    }

    /// Removes the array or cache set that `volume` is a member of, if any.
    pub(super) fn evict(&mut self, volume: Volume, conflict: Conflict) -> Result<()> {
        let holder = self.holder(volume)?;
        if !holder.is_member() {
            return Ok(());
        }
        let array = self.layout().arrays().find(|(.., seats)| seats.contains(volume));
        match array.map(|(array, ..)| array).filter(|array| self.unsettled.contains(array)) {
            Some(array) => self.remove(array),
            None => Err(Refusal::in_use(holder, conflict)),
        }
    }

    /// Removes `object` after all that stands on it. MAAS would delete the partitions of a device
    /// with it, and leave a volume group without its member.
    pub(super) fn remove(&mut self, object: Object) -> Result<()> {
        self.unsettled.remove(&object);
        let step = match object {
            Object::Partition(id) => {
                self.evict(Volume::Partition(id), Conflict::Removal)?;
                Step::DeletePartition(id)
            }
            Object::Disk(id) => {
                self.vacate(id)?;
                let disk = self.device(id)?.holder();
                if !disk.is_empty() {
                    return Err(Refusal::in_use(disk, Conflict::Removal));
                }
                Step::DeleteDisk(id)
            }
            Object::LogicalVolume(id) => {
                self.vacate(id)?;
                let group = self.layout().group_with(id).ok_or(Refusal::Gone)?.id;
                Step::DeleteVolume { group, id }
            }
            Object::Raid(id) => {
                if let Some(device) = self.layout().raid(id).and_then(|raid| raid.device) {
                    self.vacate(device)?;
                }
                Step::DeleteRaid(id)
            }
            Object::Group(id) => {
                self.remove_volumes(id)?;
                Step::DeleteGroup(id)
            }
            Object::Bcache(id) => {
                if let Some(device) = self.layout().bcache(id).and_then(|it| it.device) {
                    self.vacate(device)?;
                }
                Step::DeleteBcache(id)
            }
            Object::CacheSet(id) => {
                // One of them may stand on another, and go with it.
                while let Some(user) = self.layout().bcaches.iter().find(|it| it.cache_set == id) {
                    self.remove(Object::Bcache(user.id))?;
                }
                Step::DeleteCacheSet(id)
            }
        };
        self.take(step)
    }

    fn remove_volumes(&mut self, id: VolumeGroupId) -> Result<()> {
        let group = self.layout().group(id).ok_or(Refusal::Gone)?;
        let others = (self.layout().volumes_in(group))
            .filter(|volume| !self.unsettled.contains(&Object::LogicalVolume(volume.id)));
        let volumes: Vec<_> = others.map(|volume| volume.name.clone()).collect();
        if !volumes.is_empty() {
            return Err(Refusal::GroupInUse { group: group.name.clone(), volumes });
        }
        group.volumes.clone().into_iter().try_for_each(|id| self.remove(Object::LogicalVolume(id)))
    }

    /// Takes everything off a device that is about to be deleted, but for its partitions.
    fn vacate(&mut self, id: BlockDeviceId) -> Result<()> {
        let device = self.device(id)?.clone();
        for partition in &device.partitions {
            if !self.unsettled.remove(&Object::Partition(partition.id)) {
                let used = if device.is_physical { partition.holder() } else { device.holder() };
                return Err(Refusal::in_use(used, Conflict::Removal));
            }
            self.evict(Volume::Partition(partition.id), Conflict::Removal)?;
        }
        self.evict(Volume::Device(id), Conflict::Removal)
    }

    /// Readies the device of a RAID or a logical volume that stays, and is to have this `size`.
    /// MAAS does not pass a new size on to what stands on it, so that is built again.
    pub(super) fn prepare_device(&mut self, id: BlockDeviceId, size: i64) -> Result<()> {
        if !self.is_whole {
            return Ok(());
        }
        let device = self.device(id)?.clone();
        for partition in device.partitions.iter().rev() {
            self.remove(Object::Partition(partition.id))?;
        }
        if size == device.size { Ok(()) } else { self.evict(Volume::Device(id), Conflict::Removal) }
    }

    /// Takes `name` from any block device but `own`, if the scope allows it. A disk or a RAID may
    /// still be wanted under another name, so it only gets a temporary one.
    pub(super) fn free_name(&mut self, name: &str, own: Option<BlockDeviceId>) -> Result<()> {
        let layout = self.layout();
        let other =
            layout.devices.iter().find(|it| layout.own_name(it) == name && Some(it.id) != own);
        let Some(id) = other.map(|device| device.id) else { return Ok(()) };
        let raid = layout.raids.iter().find(|raid| raid.device == Some(id));
        let bcache = layout.bcaches.iter().find(|it| it.device == Some(id));
        let bcache = bcache.filter(|it| self.unsettled.contains(&Object::Bcache(it.id)));
        let name = self.temporary_name();
        if let Some(raid) = raid.filter(|raid| self.unsettled.contains(&Object::Raid(raid.id))) {
            let (active, spares) =
                (self.handles(&raid.seats.active), self.handles(&raid.seats.spares));
            self.take(Step::UpdateRaid { id: raid.id, name, active, spares })
        } else if let Some(bcache) = bcache {
            self.take(Step::UpdateBcache { id: bcache.id, name, mode: bcache.mode })
        } else if self.to_rename.contains(&id) {
            self.take(Step::UpdateDevice(
                id,
                DeviceFields { name: Some(name), ..Default::default() },
            ))
        } else if self.unsettled.contains(&Object::LogicalVolume(id)) {
            self.remove(Object::LogicalVolume(id))
        } else {
            Ok(())
        }
    }

    /// Takes `name` from any group but `own`. MAAS allows two groups of one name, and the
    /// deployment then fails.
    pub(super) fn free_group_name(&mut self, name: &str, own: Option<VolumeGroupId>) -> Result<()> {
        let other = self.layout().groups.iter().find(|it| it.name == name);
        match other.filter(|other| Some(other.id) != own) {
            Some(other) if self.unsettled.contains(&Object::Group(other.id)) => {
                let (name, members) = (self.temporary_name(), self.handles(&other.seats.active));
                self.take(Step::UpdateGroup { id: other.id, name, members })
            }
            Some(_) => Err(Refusal::GroupNameTaken { name: name.to_owned() }),
            None => Ok(()),
        }
    }

    fn temporary_name(&self) -> String {
        let layout = self.layout();
        let is_free = |name: &String| {
            layout.devices.iter().all(|it| layout.own_name(it) != name)
                && layout.groups.iter().all(|it| it.name != *name)
        };
        (0..u32::MAX).map(|number| format!("renaming{number}")).find(is_free).unwrap_or_default()
    }
}
