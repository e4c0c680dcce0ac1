//! RAIDs, volume groups and logical volumes in the model.

use super::Model;
use crate::prelude::api::{self, Volume};
use crate::resources::storage::layout::Layout;
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::Made;
use maas::{BlockDeviceId, BlockDeviceKind, PartitionId, RaidId, RaidLevel, VolumeGroupId};

type Ids<K> = Option<Vec<K>>;

fn members(devices: &Ids<BlockDeviceId>, partitions: &Ids<PartitionId>) -> Vec<api::Member> {
    let devices = devices.iter().flatten().copied().map(api::Member::Device);
    devices.chain(partitions.iter().flatten().copied().map(api::Member::Partition)).collect()
}

fn volume(layout: &Layout, member: &api::Member) -> Volume {
    let is_it = |volume: &Volume| match *volume {
        Volume::Device(id) => *member == api::Member::Device(id),
        Volume::Partition { id, .. } => *member == api::Member::Partition(id),
    };
    layout.holders().map(|it| it.volume).find(is_it).unwrap()
}

fn size(layout: &Layout, member: &api::Member) -> i64 {
    match volume(layout, member) {
        Volume::Device(id) => layout.device(id).unwrap().size,
        Volume::Partition { device_id, id } => {
            layout.device(device_id).unwrap().partitions.iter().find(|it| it.id == id).unwrap().size
        }
    }
}

fn check_active(raid: &api::Raid, count: usize) {
    let least = match raid.level {
        RaidLevel::Raid0 | RaidLevel::Raid1 => 2,
        RaidLevel::Raid6 => 4,
        _ => 3,
    };
    assert!(count >= least, "{} has {count} active members", raid.level);
}

impl Model {
    /// Those that join must have been free before the request, so none can change its role in one.
    fn check_joining(&self, held: &[api::Member], goal: &[api::Member]) {
        for member in goal.iter().filter(|member| !held.contains(member)) {
            let holder = self.layout.holder(volume(&self.layout, member)).unwrap();
            assert!(holder.filesystem.is_none(), "{member:?} is in use");
            if let Volume::Device(id) = holder.volume {
                assert!(self.layout.device(id).unwrap().partitions.is_empty());
                assert!(!self.layout.is_boot_disk(id), "MAAS would partition the boot disk");
            }
        }
    }

    fn seat(&mut self, held: &[api::Member], goal: &[api::Member], fstype: &str) {
        for member in held {
            *self.filesystem(volume(&self.layout, member)) = None;
        }
        for member in goal {
            let new = api::Filesystem { fstype: fstype.to_owned(), ..Default::default() };
            let old = self.filesystem(volume(&self.layout, member)).replace(new);
            assert!(old.is_none(), "{member:?} is listed twice");
        }
    }

    pub fn create_raid(&mut self, new: &api::RaidParams) {
        let (id, device) = (self.next_id(), self.add_device(BlockDeviceKind::Virtual));
        let level = new.level.unwrap();
        let virtual_device = self.layout.device(device).cloned();
        self.layout.raids.push(api::Raid { id, level, virtual_device, ..Default::default() });
        self.update_raid(id, new);
        self.made = Made { id: Some(id.into()), ..Made::device(device) };
    }

    pub fn update_raid(&mut self, id: RaidId, goal: &api::RaidParams) {
        let old = self.layout.raid(id).unwrap().clone();
        let devices = members(&goal.block_devices, &goal.partitions);
        let spare_devices = members(&goal.spare_devices, &goal.spare_partitions);
        // MAAS removes before it adds, and the RAID must hold together in between.
        let staying = old.devices.iter().filter(|member| devices.contains(member)).count();
        check_active(&old, if old.devices.is_empty() { devices.len() } else { staying });
        self.check_joining(&old.devices, &devices);
        self.check_joining(&old.spare_devices, &spare_devices);
        self.seat(&old.devices, &devices, "raid");
        self.seat(&old.spare_devices, &spare_devices, "raid-spare");

        // Every level gets the size of a mirror, since no step depends on it.
        let size = devices.iter().map(|member| size(&self.layout, member)).min().unwrap();
        let name = goal.name.clone();
        let change = api::BlockDeviceParams { name, size: Some(size), ..Default::default() };
        self.update_device(old.virtual_device.as_ref().unwrap().id, change);
        let raid = self.layout.raids.iter_mut().find(|raid| raid.id == id).unwrap();
        *raid = api::Raid { name: goal.name.clone().unwrap(), size, devices, spare_devices, ..old };
    }

    pub fn delete_raid(&mut self, id: RaidId) {
        let raid = self.layout.raid(id).unwrap().clone();
        self.seat(&[raid.devices, raid.spare_devices].concat(), &[], "");
        self.delete_device(raid.virtual_device.unwrap().id);
        self.layout.raids.retain(|raid| raid.id != id);
    }

    fn group(&mut self, id: VolumeGroupId) -> &mut api::VolumeGroup {
        self.layout.groups.iter_mut().find(|group| group.id == id).unwrap()
    }

    pub fn group_of(&self, device_id: BlockDeviceId) -> Option<&api::VolumeGroup> {
        let mut all = self.layout.groups.iter();
        all.find(|group| group.logical_volumes.iter().any(|volume| volume.id == device_id))
    }

    pub fn create_group(&mut self, new: &api::VolumeGroupParams) {
        let id = self.next_id();
        self.layout.groups.push(api::VolumeGroup { id, ..Default::default() });
        self.update_group(id, new);
        self.made.id = Some(id.into());
    }

    pub fn update_group(&mut self, id: VolumeGroupId, goal: &api::VolumeGroupParams) {
        let held = self.group(id).devices.clone();
        let devices = members(&goal.block_devices, &goal.partitions);
        assert!(!devices.is_empty(), "a volume group needs a member");
        self.check_joining(&held, &devices);
        self.seat(&held, &devices, "lvm-pv");
        // LVM keeps one extent of each member for itself.
        let usable = |member| sizes::aligned(size(&self.layout, member)) - 4 * MIB;
        let size = devices.iter().map(usable).sum();
        let group = self.group(id);
        (group.name, group.size, group.devices) = (goal.name.clone().unwrap(), size, devices);
    }

    pub fn delete_group(&mut self, id: VolumeGroupId) {
        let group = self.group(id).clone();
        assert!(group.logical_volumes.is_empty(), "{} has logical volumes", group.name);
        self.seat(&group.devices, &[], "");
        self.layout.groups.retain(|group| group.id != id);
    }

    pub fn create_volume(&mut self, group_id: VolumeGroupId, new: api::LogicalVolumeParams) {
        let id = self.add_device(BlockDeviceKind::Virtual);
        let volume = self.device(id).clone();
        self.group(group_id).logical_volumes.push(volume);
        let (name, size) = (new.name, new.size.map(sizes::aligned));
        self.update_device(id, api::BlockDeviceParams { name, size, ..Default::default() });
        self.made = Made::device(id);
    }

    /// Brings up to date the copies of block devices that RAIDs and volume groups hold.
    pub fn recount(&mut self) {
        let Layout { machine, raids, groups } = &mut self.layout;
        let now = |old: &api::BlockDevice| {
            machine.blockdevice_set.iter().find(|device| device.id == old.id).cloned()
        };
        for raid in raids {
            raid.virtual_device = raid.virtual_device.as_ref().and_then(now);
        }
        for group in groups {
            group.logical_volumes = group.logical_volumes.iter().filter_map(now).collect();
            let used: i64 = group.logical_volumes.iter().map(|volume| volume.size).sum();
            group.available_size = group.size - used;
            assert!(group.available_size >= 0, "{} is smaller than its volumes", group.name);
        }
    }
}
