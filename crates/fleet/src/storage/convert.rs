//! From MAAS's replies to the planner's layout.

use layout::storage::{
    Bcache, CacheSet, Contents, Device, Filesystem, Group, Layout, Partition, Raid, Seats, Volume,
};
use maas::{BlockDeviceKind, Machine, Member};

/// What the machine's own reply only mentions.
#[derive(Default)]
pub(super) struct Arrays {
    pub raids: Vec<maas::Raid>,
    pub groups: Vec<maas::VolumeGroup>,
    pub bcaches: Vec<maas::Bcache>,
    pub cache_sets: Vec<maas::CacheSet>,
}

pub(super) fn layout(machine: &Machine, arrays: &Arrays) -> Layout {
    let Arrays { raids, groups, bcaches, cache_sets } = arrays;
    let mut devices: Vec<_> = machine.blockdevice_set.iter().map(device).collect();
    // The arrays were read after the machine, so they know best of the devices that they provide.
    let of_raids = raids.iter().flat_map(|raid| &raid.virtual_device);
    let of_bcaches = bcaches.iter().flat_map(|bcache| &bcache.virtual_device);
    let of_groups = groups.iter().flat_map(|group| &group.logical_volumes);
    for newer in of_raids.chain(of_bcaches).chain(of_groups).map(device) {
        match devices.iter_mut().find(|older| older.id == newer.id) {
            Some(older) => *older = newer,
            None => devices.push(newer),
        }
    }
    let raid = |raid: &maas::Raid| Raid {
        id: raid.id,
        name: raid.name.clone(),
        level: raid.level,
        size: raid.size,
        seats: seats(&raid.devices, &raid.spare_devices),
        device: raid.virtual_device.as_ref().map(|device| device.id),
    };
    let group = |group: &maas::VolumeGroup| Group {
        id: group.id,
        name: group.name.clone(),
        size: group.size,
        uuid: group.uuid.clone(),
        seats: seats(&group.devices, &[]),
        volumes: group.logical_volumes.iter().map(|volume| volume.id).collect(),
    };
    let bcache = |bcache: &maas::Bcache| Bcache {
        id: bcache.id,
        name: bcache.name.clone(),
        mode: bcache.cache_mode,
        seats: seats(bcache.backing_device.as_slice(), &[]),
        cache_set: bcache.cache_set.id,
        device: bcache.virtual_device.as_ref().map(|device| device.id),
    };
    let cache_set = |set: &maas::CacheSet| CacheSet {
        id: set.id,
        seats: seats(set.cache_device.as_slice(), &[]),
    };
    Layout {
        devices,
        bcaches: bcaches.iter().map(bcache).collect(),
        cache_sets: cache_sets.iter().map(cache_set).collect(),
        raids: raids.iter().map(raid).collect(),
        groups: groups.iter().map(group).collect(),
        boot_disk: machine.boot_disk.as_ref().map(|disk| disk.id),
    }
}

fn device(device: &maas::BlockDevice) -> Device {
    let partition = |partition: &maas::Partition| Partition {
        id: partition.id,
        path: partition.path.clone(),
        size: partition.size,
        bootable: partition.bootable,
        contents: contents(partition.filesystem.as_ref(), &partition.tags, &partition.used_for),
    };
    let mut partitions: Vec<_> = device.partitions.iter().map(partition).collect();
    // MAAS lists them in no order, but only ever appends one.
    partitions.sort_by_key(|partition| partition.id);
    Device {
        id: device.id,
        name: device.name.clone(),
        is_physical: device.r#type == BlockDeviceKind::Physical,
        size: device.size,
        block_size: device.block_size,
        model: device.model.clone(),
        serial: device.serial.clone(),
        id_path: device.id_path.clone(),
        path: device.path.clone(),
        uuid: device.uuid.clone(),
        partitions,
        contents: contents(device.filesystem.as_ref(), &device.tags, &device.used_for),
    }
}

fn contents(filesystem: Option<&maas::Filesystem>, tags: &[String], used_for: &str) -> Contents {
    let filesystem = filesystem.cloned().map(|it| Filesystem {
        fs_type: it.fstype,
        label: it.label,
        mount_point: it.mount_point,
        mount_options: it.mount_options,
    });
    Contents { filesystem, tags: tags.to_vec(), used_for: used_for.to_owned() }
}

fn seats(active: &[Member], spares: &[Member]) -> Seats {
    let volume = |member: &Member| match *member {
        Member::Device(id) => Volume::Device(id),
        Member::Partition(id) => Volume::Partition(id),
    };
    Seats {
        active: active.iter().map(volume).collect(),
        spares: spares.iter().map(volume).collect(),
    }
}
