//! From MAAS's replies to the planner's layout.

use layout::storage::{
    Contents, Device, Filesystem, Group, Layout, Partition, Raid, Seats, Volume,
};
use maas::{BlockDeviceKind, Machine, Member};

pub(super) fn layout(
    machine: &Machine,
    raids: &[maas::Raid],
    groups: &[maas::VolumeGroup],
) -> Layout {
    let mut devices: Vec<_> = machine.blockdevice_set.iter().map(device).collect();
    // The arrays were read after the machine, so they know best of the devices that they provide.
    let of_raids = raids.iter().flat_map(|raid| &raid.virtual_device);
    for newer in of_raids.chain(groups.iter().flat_map(|group| &group.logical_volumes)).map(device)
    {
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
    Layout {
        devices,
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
