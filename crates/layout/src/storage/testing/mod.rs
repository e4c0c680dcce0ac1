//! For tests of the planner, and of the executor against a MAAS: random layouts, and their outlines.

mod draw;
mod profiles;

pub use draw::{Pair, pairs};
pub use profiles::{SYSTEM_TAG, profile};

use super::{DeviceFields, Handle, Holder, Layout, Step, Volume, Wanted, WantedDisk, sizes};

/// The steps that give a machine without disks the ones that every drawn layout is made for.
pub fn hardware() -> Vec<Step> {
    let disk = |(name, gigabytes): (&str, i64)| {
        Step::CreateDisk(DeviceFields {
            name: Some(name.to_owned()),
            size: Some(sizes::bytes(gigabytes)),
            block_size: Some(4096),
            model: Some("M".to_owned()),
            serial: Some(serial(name)),
            id_path: None,
        })
    };
    draw::DISKS.map(disk).into_iter().chain([Step::SetBootDisk(Handle::Made(0))]).collect()
}

/// The layout that [`hardware`] leaves. A [`Pair`] starts from it, since it has the first names.
pub fn blank() -> Wanted {
    let disk = |(name, _): (&str, i64)| WantedDisk {
        name: name.to_owned(),
        serial: Some(serial(name)),
        is_boot: name == "sda",
        ..WantedDisk::default()
    };
    Wanted { disks: draw::DISKS.map(disk).into(), ..Wanted::default() }
}

/// The serial number of the disk that had this name at first.
fn serial(name: &str) -> String {
    format!("serial-of-{name}")
}

/// Each object of `wanted` by itself, as the single-object resources would declare them.
pub fn parts(wanted: &Wanted) -> Vec<Wanted> {
    let none = Wanted::default;
    let disks = wanted.disks.iter().map(|it| Wanted { disks: vec![it.clone()], ..none() });
    let raids = wanted.raids.iter().map(|it| Wanted { raids: vec![it.clone()], ..none() });
    let groups = wanted.groups.iter().map(|it| Wanted { groups: vec![it.clone()], ..none() });
    let volumes = wanted.volumes.iter().map(|it| Wanted { volumes: vec![it.clone()], ..none() });
    disks.chain(raids).chain(groups).chain(volumes).collect()
}

/// A block device's name, or a partition's disk and place on it, such as `sda[0]`.
pub fn label(layout: &Layout, volume: Volume) -> String {
    let label = match volume {
        Volume::Device(id) => layout.device(id).map(|device| device.name.clone()),
        Volume::Partition(id) => layout.device_with(id).and_then(|device| {
            let index = device.partitions.iter().position(|it| it.id == id)?;
            Some(format!("{}[{index}]", device.name))
        }),
    };
    label.unwrap_or_else(|| format!("{volume:?}, which is missing"))
}

/// All that a simulation predicts, in sorted lines and without ids.
pub fn outline(layout: &Layout) -> Vec<String> {
    let sorted = |mut lines: Vec<String>| {
        lines.sort();
        lines
    };
    let labels = |all: Vec<&Volume>| sorted(all.iter().map(|it| label(layout, **it)).collect());
    let line = |Holder { volume, size, contents, .. }: Holder, rest: String| {
        let (label, tags) = (label(layout, volume), sorted(contents.tags.clone()));
        format!("{label}: {size} {:?} {tags:?} {rest}", contents.filesystem)
    };
    let mut lines = Vec::new();
    for device in &layout.devices {
        let (is_boot, serial) = (layout.boot_disk == Some(device.id), &device.serial);
        lines.push(line(device.holder(), format!("{serial} {} boot={is_boot}", device.block_size)));
        let partitions = device.partitions.iter();
        lines.extend(partitions.map(|it| line(it.holder(), format!("bootable={}", it.bootable))));
    }
    for raid in &layout.raids {
        let [active, spares] =
            [&raid.seats.active, &raid.seats.spares].map(|it| labels(it.iter().collect()));
        lines.push(format!(
            "RAID {} {}: {} {active:?} {spares:?}",
            raid.level, raid.name, raid.size
        ));
    }
    for group in &layout.groups {
        let members = labels(group.seats.active.iter().collect());
        let volumes = sorted(layout.volumes_in(group).map(|it| it.name.clone()).collect());
        lines.push(format!("group {}: {} {members:?} {volumes:?}", group.name, group.size));
    }
    for set in &layout.cache_sets {
        lines.push(format!("cache set on {:?}", labels(set.seats.active.iter().collect())));
    }
    for bcache in &layout.bcaches {
        let cache = layout.cache_set(bcache.cache_set).into_iter().flat_map(|it| &it.seats.active);
        let (backing, cache) =
            (labels(bcache.seats.active.iter().collect()), labels(cache.collect()));
        lines.push(format!("bcache {} {}: {backing:?} {cache:?}", bcache.name, bcache.mode));
    }
    sorted(lines)
}
