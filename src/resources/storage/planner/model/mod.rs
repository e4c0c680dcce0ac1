//! For the property tests: what MAAS does with each step, refusals included.

mod groups;

use std::sync::Arc;

use crate::prelude::api::{self, Volume};
use crate::resources::storage::layout::{Holder, Layout};
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::{Made, Step};
use maas::{BlockDeviceId, BlockDeviceKind, PartitionId};

/// Panics where MAAS would refuse.
pub fn run(before: &Layout, steps: &[Step]) -> Layout {
    let groups = before.groups.iter().map(|group| group.id.0);
    let last_id = before.holders().map(|it| it.id()).chain(groups).max().unwrap_or(0);
    let mut model = Model { layout: before.clone(), made: Made::default(), last_id };
    for step in steps {
        model.check(step);
        model.take(step.clone());
        model.recount();
    }
    model.layout
}

struct Model {
    layout: Layout,
    made: Made,
    last_id: u64,
}

impl Model {
    fn check(&self, step: &Step) {
        let cleared = step.clears().and_then(|volume| self.layout.holder(volume));
        assert!(!cleared.is_some_and(|holder| holder.is_member()), "{step:?} takes a member away");
        if let Step::Mount { at, .. } = step {
            let mut all = self.layout.holders().filter_map(|holder| holder.filesystem);
            assert!(at == "none" || all.all(|other| other.mount_point != *at), "{at} is taken");
        }
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::CreateDisk(new) => {
                assert!(new.size.is_some() && new.block_size.is_some(), "{new:?} is not whole");
                let id = self.add_device(BlockDeviceKind::Physical);
                self.update_device(id, new);
                self.made = Made::device(id);
            }
            Step::UpdateDevice(id, change) => self.update_device(id, change),
            Step::DeleteDisk(id) => self.delete_device(id),
            Step::SetBootDisk(id) => {
                let disk = self.device(self.made.disk(id).unwrap()).clone();
                self.machine().boot_disk = Some(disk);
            }
            Step::AddPartition(id, new) => self.add_partition(self.made.disk(id).unwrap(), &new),
            Step::DeletePartition { device_id, id } => {
                self.device(device_id).partitions.retain(|partition| partition.id != id);
            }
            Step::Format { target, fs_type, label } => {
                let new = api::Filesystem { fstype: fs_type, label, ..Default::default() };
                *self.filesystem(self.made.volume(target).unwrap()) = Some(new);
            }
            Step::Unformat(volume) => {
                assert_eq!(self.filesystem(volume).take().unwrap().mount_point, "");
            }
            Step::Mount { target, at, options } => {
                let held = self.filesystem(self.made.volume(target).unwrap()).as_mut().unwrap();
                (held.mount_point, held.mount_options) = (at, options);
            }
            Step::Unmount(volume) => {
                let held = self.filesystem(volume).as_mut().unwrap();
                assert_ne!(std::mem::take(&mut held.mount_point), "");
                held.mount_options.clear();
            }
            Step::AddTag(target, tag) => {
                self.contents(self.made.volume(target).unwrap()).1.push(tag)
            }
            Step::RemoveTag(volume, tag) => self.contents(volume).1.retain(|own| *own != tag),
            Step::CreateRaid(new) => self.create_raid(&new),
            Step::UpdateRaid(id, goal) => self.update_raid(id, &goal),
            Step::DeleteRaid(id) => self.delete_raid(id),
            Step::CreateGroup(new) => self.create_group(&new),
            Step::UpdateGroup(id, goal) => self.update_group(id, &goal),
            Step::DeleteGroup(id) => self.delete_group(id),
            Step::CreateVolume(group_id, new) => self.create_volume(group_id, new),
            Step::DeleteVolume { id, .. } => self.delete_device(id),
        }
    }

    fn next_id<K: From<u64>>(&mut self) -> K {
        self.last_id += 1;
        self.last_id.into()
    }

    fn machine(&mut self) -> &mut api::Machine {
        Arc::make_mut(&mut self.layout.machine)
    }

    fn device(&mut self, id: BlockDeviceId) -> &mut api::BlockDevice {
        self.machine().blockdevice_set.iter_mut().find(|device| device.id == id).unwrap()
    }

    fn contents(&mut self, volume: Volume) -> (&mut Option<api::Filesystem>, &mut Vec<String>) {
        match volume {
            Volume::Device(id) => {
                let device = self.device(id);
                (&mut device.filesystem, &mut device.tags)
            }
            Volume::Partition { device_id, id } => {
                let all = &mut self.device(device_id).partitions;
                let partition = all.iter_mut().find(|partition| partition.id == id).unwrap();
                (&mut partition.filesystem, &mut partition.tags)
            }
        }
    }

    fn filesystem(&mut self, volume: Volume) -> &mut Option<api::Filesystem> {
        self.contents(volume).0
    }

    fn add_device(&mut self, kind: BlockDeviceKind) -> BlockDeviceId {
        let (id, r#type) = (self.next_id(), kind);
        self.machine().blockdevice_set.push(api::BlockDevice { id, r#type, ..Default::default() });
        id
    }

    fn update_device(&mut self, id: BlockDeviceId, change: api::BlockDeviceParams) {
        let prefix = self.group_of(id).map(|group| format!("{}-", group.name)).unwrap_or_default();
        let name = change.name.map(|name| prefix + &name);
        let mut others = self.layout.machine.blockdevice_set.iter().filter(|it| it.id != id);
        assert!(others.all(|other| Some(&other.name) != name.as_ref()), "{name:?} is taken");
        let device = self.device(id);
        device.size = change.size.unwrap_or(device.size);
        device.block_size = change.block_size.unwrap_or(device.block_size);
        for (held, new) in [
            (&mut device.name, name),
            (&mut device.model, change.model),
            (&mut device.serial, change.serial),
            (&mut device.id_path, change.id_path),
        ] {
            *held = new.unwrap_or(held.clone());
        }
        let has_serial = !device.model.is_empty() && !device.serial.is_empty();
        let can_be_found = has_serial || !device.id_path.is_empty();
        assert!(
            can_be_found || device.r#type == BlockDeviceKind::Virtual,
            "nothing identifies {}",
            device.name
        );
    }

    /// Also panics where MAAS would silently take a member out of its RAID or volume group.
    fn delete_device(&mut self, id: BlockDeviceId) {
        let device = self.layout.device(id).unwrap();
        let has_member = device.partitions.iter().any(|it| Holder::partition(it).is_member());
        assert!(!has_member && !Holder::device(device).is_member(), "{} is in use", device.name);
        self.machine().blockdevice_set.retain(|device| device.id != id);
    }

    fn add_partition(&mut self, device_id: BlockDeviceId, new: &api::PartitionParams) {
        let (id, bootable): (PartitionId, _) = (self.next_id(), new.bootable == Some(true));
        let disk = self.device(device_id);
        let used: i64 = disk.partitions.iter().map(|it| it.size).sum();
        let free = sizes::aligned(disk.size - 6 * MIB) - used;
        let size = sizes::aligned(new.size.unwrap_or(free));
        assert!((1..=free).contains(&size), "{new:?} does not fit");
        // First, since MAAS lists them in no order.
        let partition = api::Partition { id, device_id, size, bootable, ..Default::default() };
        disk.partitions.insert(0, partition);
        self.made.newest = Some(Volume::Partition { device_id, id });
    }
}
