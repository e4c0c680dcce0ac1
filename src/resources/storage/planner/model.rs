//! For the property tests: what MAAS does with each step on a disk, refusals included.

use std::sync::Arc;

use crate::prelude::api::{self, Volume};
use crate::resources::storage::layout::Layout;
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::{Made, Step};

type Contents<'a> = (&'a mut Option<api::Filesystem>, &'a mut Vec<String>);

fn device(machine: &mut api::Machine, id: u64) -> &mut api::BlockDevice {
    machine.blockdevice_set.iter_mut().find(|device| device.id == id).unwrap()
}

fn contents(machine: &mut api::Machine, volume: Volume) -> Contents<'_> {
    match volume {
        Volume::Device(id) => {
            let device = device(machine, id);
            (&mut device.filesystem, &mut device.tags)
        }
        Volume::Partition { device_id, id } => {
            let all = &mut device(machine, device_id).partitions;
            let partition = all.iter_mut().find(|partition| partition.id == id).unwrap();
            (&mut partition.filesystem, &mut partition.tags)
        }
    }
}

/// Panics where MAAS would refuse.
pub fn run(before: &Layout, steps: &[Step]) -> Layout {
    let (mut layout, mut made) = (before.clone(), Made::default());
    for (next_id, step) in (before.holders().map(|it| it.id()).max().unwrap() + 1..).zip(steps) {
        check(&layout, step);
        let machine = Arc::make_mut(&mut layout.machine);
        match step.clone() {
            Step::UpdateDevice(id, change) => {
                let device = device(machine, id);
                device.size = change.size.unwrap_or(device.size);
            }
            Step::SetBootDisk(id) => machine.boot_disk = Some(device(machine, id.unwrap()).clone()),
            Step::AddPartition(id, new) => {
                let disk = device(machine, id.unwrap());
                let used: i64 = disk.partitions.iter().map(|it| it.size).sum();
                let free = sizes::aligned(disk.size - 6 * MIB) - used;
                let size = sizes::aligned(new.size.unwrap_or(free));
                assert!((1..=free).contains(&size), "{step:?} does not fit");
                let (device_id, id, bootable) = (disk.id, next_id, new.bootable == Some(true));
                // First, since MAAS lists them in no order.
                let partition =
                    api::Partition { id, device_id, size, bootable, ..Default::default() };
                disk.partitions.insert(0, partition);
                made.newest = Some(Volume::Partition { device_id, id });
            }
            Step::DeletePartition { device_id, id } => {
                device(machine, device_id).partitions.retain(|partition| partition.id != id);
            }
            Step::Format { target, fs_type, label } => {
                let new = api::Filesystem { fstype: fs_type, label, ..Default::default() };
                *contents(machine, made.volume(target).unwrap()).0 = Some(new);
            }
            Step::Unformat(volume) => {
                assert_eq!(contents(machine, volume).0.take().unwrap().mount_point, "");
            }
            Step::Mount { target, at, options } => {
                let held = contents(machine, made.volume(target).unwrap()).0.as_mut().unwrap();
                (held.mount_point, held.mount_options) = (at, options);
            }
            Step::Unmount(volume) => {
                let held = contents(machine, volume).0.as_mut().unwrap();
                assert_ne!(std::mem::take(&mut held.mount_point), "");
                held.mount_options.clear();
            }
            Step::AddTag(target, tag) => {
                contents(machine, made.volume(target).unwrap()).1.push(tag)
            }
            Step::RemoveTag(volume, tag) => contents(machine, volume).1.retain(|own| *own != tag),
            other => panic!("a disk that exists has no use for {other:?}"),
        }
    }
    layout
}

fn check(layout: &Layout, step: &Step) {
    let cleared = step.clears().and_then(|volume| layout.holder(volume));
    assert!(!cleared.is_some_and(|holder| holder.is_member()), "{step:?} takes a member away");
    if let Step::Mount { at, .. } = step {
        let mut all = layout.holders().filter_map(|holder| holder.filesystem);
        assert!(at == "none" || all.all(|other| other.mount_point != *at), "{at} is taken");
    }
}
