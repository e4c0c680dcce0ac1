//! From a machine's storage to a profile, for an import and to show drift.

use std::collections::{BTreeMap, BTreeSet};

use super::picks::{physical, surviving};
use super::{Bcache, Disks, Group, Match, Partition, Pin, Pins, Profile, Raid, dotted};
use crate::storage::sizes::{self, BOOT_RESERVE};
use crate::storage::{self, Device, Filesystem, Holder, Layout, SWAP, Size, Volume};

/// Shown as the type of a RAID, a volume or a bcache that has partitions, which no profile has.
const PARTITIONED: &str = "(partitioned)";

/// What each member that could be written stands for.
type Names = BTreeMap<String, BTreeSet<Volume>>;

impl Profile {
    /// What `layout` holds, in this profile's keys and spellings wherever they are still true. Any
    /// other disk that is in use gets its name as a key. Gives the disks of each key too.
    pub fn describe(&self, layout: &Layout, pins: &Pins) -> (Self, Pins) {
        let mut pins = surviving(layout, pins);
        pins.retain(|key, all| self.disks.contains_key(key) && !all.is_empty());
        let boots_as_declared =
            !self.disks.is_empty() && self.boot_disk(layout, &pins) == layout.boot_disk;
        for disk in physical(layout) {
            let is_used = !disk.partitions.is_empty()
                || !disk.holder().is_empty()
                || layout.boot_disk == Some(disk.id) && !boots_as_declared;
            if is_used && pins.values().flatten().all(|it| it.id != disk.id) {
                let mut key = disk.name.clone();
                while self.disks.contains_key(&key) || pins.contains_key(&key) {
                    key.push('_');
                }
                pins.insert(key, vec![Pin::of(disk)]);
            }
        }

        let (mut shown, mut names) = (Self::default(), Names::new());
        for (key, own) in &pins {
            let held: Vec<_> = own.iter().filter_map(|it| layout.device(it.id)).collect();
            let declared = self.disks.get(key);
            let mut disks = describe_disks(layout, &held, declared);
            if !boots_as_declared {
                disks.boot = !disks.boot && held.iter().any(|it| layout.boot_disk == Some(it.id));
            }
            names.insert(key.clone(), held.iter().map(|it| Volume::Device(it.id)).collect());
            for (index, partition) in disks.partitions.iter().enumerate() {
                let all =
                    held.iter().filter_map(|it| Some(it.partitions.get(index)?.holder().volume));
                names.insert(dotted(key, &partition.name), all.collect());
            }
            shown.disks.insert(key.clone(), disks);
        }
        for device in layout.devices.iter().filter(|it| !it.is_physical) {
            let in_group = |it: &storage::Group| dotted(&it.name, it.short_name(&device.name));
            let name = layout.group_with(device.id).map_or_else(|| device.name.clone(), in_group);
            names.insert(name, [Volume::Device(device.id)].into());
        }
        self.describe_arrays(layout, &names, &mut shown);
        (shown, pins)
    }

    fn describe_arrays(&self, layout: &Layout, names: &Names, shown: &mut Self) {
        let members = |seats| member_names(layout, names, seats);
        let contents = |id: Option<_>, declared| {
            id.and_then(|id| layout.device(id))
                .map(|it| of_virtual(it, declared))
                .unwrap_or_default()
        };
        for it in &layout.raids {
            let filesystem = contents(it.device, self.raids.get(&it.name).map(|it| &it.filesystem));
            let (members, spares) = (members(&it.seats.active), members(&it.seats.spares));
            shown
                .raids
                .insert(it.name.clone(), Raid { level: it.level, members, spares, filesystem });
        }
        for it in &layout.groups {
            let volumes = describe_volumes(layout, it, self.groups.get(&it.name));
            let mut key = it.name.clone();
            // MAAS allows two groups of one name.
            while shown.groups.contains_key(&key) {
                key.push('_');
            }
            shown.groups.insert(key, Group { members: members(&it.seats.active), volumes });
        }
        for it in &layout.bcaches {
            let cache = layout.cache_set(it.cache_set).map(|set| members(&set.seats.active));
            let [backing, cache] = [members(&it.seats.active), cache.unwrap_or_default()]
                .map(|mut one| one.pop_first().unwrap_or_default());
            let filesystem =
                contents(it.device, self.bcaches.get(&it.name).map(|it| &it.filesystem));
            shown
                .bcaches
                .insert(it.name.clone(), Bcache { backing, cache, mode: it.mode, filesystem });
        }
    }
}

/// The first of `held` that is not as declared speaks for all.
fn describe_disks(layout: &Layout, held: &[&Device], declared: Option<&Disks>) -> Disks {
    let one = |(index, disk): (usize, &&Device)| Disks {
        matching: declared.map_or_else(|| Match::only(layout, disk), |it| it.matching.clone()),
        count: held.len(),
        boot: declared.is_some_and(|it| it.boot),
        partitions: describe_partitions(layout, disk, declared, index == 0),
        filesystem: of_disk(layout, disk.holder(), declared.map(|it| &it.filesystem), index == 0),
    };
    let mut all = held.iter().enumerate().map(one);
    all.clone().find(|it| Some(it) != declared).or(all.next()).unwrap_or_default()
}

fn describe_partitions(
    layout: &Layout,
    disk: &Device,
    declared: Option<&Disks>,
    is_first: bool,
) -> Vec<Partition> {
    let is_full = disk.unpartitioned() <= BOOT_RESERVE;
    let one = |(index, held): (usize, &storage::Partition)| {
        let own = declared.and_then(|it| it.partitions.get(index));
        let is_last = declared.is_none() && index + 1 == disk.partitions.len();
        let size = own.map(|it| it.size).or(is_last.then_some(Size::Rest));
        Partition {
            name: own.map_or_else(|| format!("part{}", index + 1), |it| it.name.clone()),
            size: shown_size(size, held.size, sizes::shareable(disk.size), is_full),
            bootable: own
                .map_or(held.bootable, |it| it.bootable.is_some())
                .then_some(held.bootable),
            filesystem: of_disk(layout, held.holder(), own.map(|it| &it.filesystem), is_first),
        }
    };
    disk.partitions.iter().enumerate().map(one).collect()
}

fn describe_volumes(
    layout: &Layout,
    group: &storage::Group,
    declared: Option<&Group>,
) -> BTreeMap<String, super::Volume> {
    let is_full = layout.volumes_in(group).map(|it| it.size).sum::<i64>() == group.size;
    let one = |held: &Device| {
        let name = group.short_name(&held.name).to_owned();
        let own = declared.and_then(|it| it.volumes.get(&name));
        let size = own.map(|it| it.size).or((group.volumes.len() == 1).then_some(Size::Rest));
        let size = shown_size(size, held.size, group.size, is_full);
        (name, super::Volume { size, filesystem: of_virtual(held, own.map(|it| &it.filesystem)) })
    };
    layout.volumes_in(group).map(one).collect()
}

/// `declared` if it comes to the `held` bytes, out of `room`.
fn shown_size(declared: Option<Size>, held: i64, room: i64, is_full: bool) -> Size {
    let fits = |size: &Size| match size {
        Size::Rest => is_full,
        size => size.within(room).nominal() == held,
    };
    declared.filter(fits).unwrap_or(Size::Bytes(held))
}

/// MAAS has one mount point for all swap, so swap that is in use keeps the declared one.
fn filesystem(holder: Holder, declared: Option<&Filesystem>) -> Filesystem {
    let mut held = holder.filesystem().cloned().unwrap_or_default();
    if held.mount_point.is_empty() {
        held.mount_options.clear();
    } else if let Some(it) =
        declared.filter(|it| held.fs_type == SWAP && !it.mount_point.is_empty())
    {
        held.mount_point.clone_from(&it.mount_point);
    }
    held
}

fn of_virtual(device: &Device, declared: Option<&Filesystem>) -> Filesystem {
    match device.partitions.is_empty() {
        true => filesystem(device.holder(), declared),
        false => Filesystem { fs_type: PARTITIONED.to_owned(), ..Filesystem::default() },
    }
}

fn of_disk(
    layout: &Layout,
    holder: Holder,
    declared: Option<&Filesystem>,
    is_first: bool,
) -> Filesystem {
    // A member of something that the profile does not show, such as an idle cache set, shows here.
    let is_shown = |(array, _, seats): (_, _, &storage::Seats)| {
        let is_idle = matches!(array, storage::Object::CacheSet(id) if layout.bcaches.iter().all(|it| it.cache_set != id));
        seats.contains(holder.volume) && !is_idle
    };
    if holder.is_member() && !layout.arrays().any(is_shown) {
        return holder.contents.filesystem.clone().unwrap_or_default();
    }
    let held = filesystem(holder, declared);
    match declared.cloned().filter(|_| !is_first && held.mount_point.is_empty()) {
        Some(Filesystem { mount_point, mount_options, .. }) => {
            Filesystem { mount_point, mount_options, ..held }
        }
        None => held,
    }
}

/// A member whose key has other disks that are not members goes by its name in MAAS.
fn member_names(layout: &Layout, names: &Names, seats: &BTreeSet<Volume>) -> BTreeSet<String> {
    let name = |volume: &Volume| {
        let key = names.iter().find(|(_, all)| all.contains(volume) && all.is_subset(seats));
        key.map(|(key, _)| key.clone()).or_else(|| Some(layout.holder(*volume)?.name.to_owned()))
    };
    seats.iter().filter_map(name).collect()
}
