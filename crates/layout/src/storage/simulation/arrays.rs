//! RAIDs, volume groups and logical volumes.

use types::{RaidId, RaidLevel, VolumeGroupId};

use super::{Rejection, Result, Simulation, ensure, found};
use crate::storage::{
    DeviceFields, Filesystem, Group, Object, Raid, Seats, Volume, least_active, sizes,
};

const RAID_BLOCK_SIZE: i64 = 512;
const VOLUME_BLOCK_SIZE: i64 = 4096;

pub(super) fn named(name: &str, size: i64) -> DeviceFields {
    DeviceFields { name: Some(name.to_owned()), size: Some(size), ..DeviceFields::default() }
}

impl Simulation {
    pub(super) fn create_raid(&mut self, name: &str, level: RaidLevel, seats: Seats) -> Result<()> {
        let (id, device) = (self.next_id(), Some(self.add_device(false, RAID_BLOCK_SIZE)));
        let empty = Seats::default();
        self.layout.raids.push(Raid {
            id,
            name: name.into(),
            level,
            size: 0,
            seats: empty,
            device,
        });
        self.made.add_raid(id, device);
        self.update_raid(id, name, seats)
    }

    pub(super) fn update_raid(&mut self, id: RaidId, name: &str, seats: Seats) -> Result<()> {
        let Raid { level, seats: held, device, .. } = found(self.layout.raid(id))?.clone();
        // MAAS removes before it adds, and the RAID must hold together in between.
        let fewest = match held.active.is_empty() {
            true => seats.active.len(),
            false => held.active.intersection(&seats.active).count(),
        };
        if fewest < least_active(level) || level == RaidLevel::Raid0 && !seats.spares.is_empty() {
            return Err(Rejection::UnsuitableMembers { name: name.to_owned(), level });
        }
        if let Some(own) = device {
            ensure(!seats.contains(Volume::Device(own)), Rejection::CannotJoin, name)?;
        }
        self.reseat(&held, &seats, "raid")?;
        let size = self.raid_size(level, &seats);
        let raid = found(self.layout.raids.iter_mut().find(|raid| raid.id == id))?;
        (raid.name, raid.size, raid.seats) = (name.to_owned(), size, seats);
        self.update_device(found(device)?, &named(name, size))
    }

    pub(super) fn create_group(&mut self, name: &str, seats: Seats) -> Result<()> {
        let id = self.next_id();
        self.layout.groups.push(Group { id, ..Group::default() });
        self.made.add(Object::Group(id));
        self.update_group(id, name, seats)
    }

    pub(super) fn update_group(
        &mut self,
        id: VolumeGroupId,
        name: &str,
        seats: Seats,
    ) -> Result<()> {
        let held = found(self.layout.group(id))?.clone();
        ensure(!seats.active.is_empty(), Rejection::EmptyGroup, name)?;
        self.reseat(&held.seats, &seats, "lvm-pv")?;
        for volume in &held.volumes {
            let volume = self.device_mut(*volume)?;
            volume.name = format!("{name}-{}", held.short_name(&volume.name));
        }
        let size = sizes::of_group(&self.layout.sizes(&seats.active));
        let group = Group { name: name.to_owned(), size, seats, ..held };
        ensure(self.free_in(&group) >= 0, Rejection::GroupTooSmall, name)?;
        *self.group_mut(id)? = group;
        Ok(())
    }

    pub(super) fn create_volume(
        &mut self,
        group: VolumeGroupId,
        name: &str,
        size: i64,
    ) -> Result<()> {
        let id = self.add_device(false, VOLUME_BLOCK_SIZE);
        self.group_mut(group)?.volumes.push(id);
        self.made.add(Object::LogicalVolume(id));
        self.update_device(id, &named(name, size))
    }

    /// Frees its members, and deletes the devices that it provides, whatever uses them.
    pub(super) fn delete_array(&mut self, array: Object) -> Result<()> {
        let (seats, devices) = match array {
            Object::Raid(id) => found(self.layout.raid(id))
                .map(|it| (it.seats.clone(), Vec::from_iter(it.device)))?,
            Object::Group(id) => {
                found(self.layout.group(id)).map(|it| (it.seats.clone(), it.volumes.clone()))?
            }
            _ => return Err(Rejection::Missing),
        };
        self.reseat(&seats, &Seats::default(), "")?;
        self.layout.raids.retain(|raid| Object::Raid(raid.id) != array);
        self.layout.groups.retain(|group| Object::Group(group.id) != array);
        devices.into_iter().try_for_each(|id| self.drop_device(id))
    }

    /// Takes a deleted volume out of its array, which goes with its last member.
    pub(super) fn lose_member(&mut self, volume: Volume) -> Result<()> {
        let raids = self.layout.raids.iter_mut().map(|it| (Object::Raid(it.id), &mut it.seats));
        let groups = self.layout.groups.iter_mut().map(|it| (Object::Group(it.id), &mut it.seats));
        let Some((array, seats)) = raids.chain(groups).find(|(_, seats)| seats.contains(volume))
        else {
            return Ok(());
        };
        seats.active.remove(&volume);
        seats.spares.remove(&volume);
        let remaining = seats.all().next();
        match remaining {
            Some(member) => self.resize_arrays_with(member),
            None => self.delete_array(array)?,
        }
        Ok(())
    }

    /// MAAS works out an array's size on each read, but that of a RAID's device only on an update.
    pub(super) fn resize_arrays_with(&mut self, member: Volume) {
        let (mut raids, mut groups) = (self.layout.raids.clone(), self.layout.groups.clone());
        for raid in raids.iter_mut().filter(|raid| raid.seats.contains(member)) {
            raid.size = self.raid_size(raid.level, &raid.seats);
        }
        for group in groups.iter_mut().filter(|group| group.seats.contains(member)) {
            group.size = sizes::of_group(&self.layout.sizes(&group.seats.active));
        }
        (self.layout.raids, self.layout.groups) = (raids, groups);
    }

    pub(super) fn free_in(&self, group: &Group) -> i64 {
        group.size - self.layout.volumes_in(group).map(|volume| volume.size).sum::<i64>()
    }

    fn raid_size(&self, level: RaidLevel, seats: &Seats) -> i64 {
        sizes::of_raid(level, &self.layout.sizes(&seats.active), &self.layout.sizes(&seats.spares))
    }

    fn group_mut(&mut self, id: VolumeGroupId) -> Result<&mut Group> {
        found(self.layout.groups.iter_mut().find(|group| group.id == id))
    }

    /// Those that join must have been free before the request, so none can change its role in one.
    /// MAAS would partition a boot disk to let it join, which no plan relies on.
    pub(super) fn reseat(&mut self, held: &Seats, goal: &Seats, active_type: &str) -> Result<()> {
        let joining: Vec<_> = (goal.active.difference(&held.active).map(|it| (*it, active_type)))
            .chain(goal.spares.difference(&held.spares).map(|it| (*it, "raid-spare")))
            .collect();
        for (volume, fs_type) in joining {
            let holder = self.holder(volume)?;
            ensure(self.layout.is_free(holder), Rejection::CannotJoin, holder.name)?;
            let mark = Filesystem { fs_type: fs_type.to_owned(), ..Filesystem::default() };
            self.contents_mut(volume)?.filesystem = Some(mark);
        }
        for volume in held.all().filter(|volume| !goal.contains(*volume)) {
            self.contents_mut(volume)?.filesystem = None;
        }
        Ok(())
    }
}
