//! Between the arguments and the planner's profile.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{
    Bcache, Bytes, Device, Devices, Disks, Match, Partition, Raid, StorageLayout, Volume,
    VolumeGroup,
};
use crate::prelude::*;
use layout::storage::Filesystem;
use layout::storage::profile::{self, Pick, Pin, Pins, Profile, units};
use plugin::model::Spelled;

/// The filesystem arguments of any device.
macro_rules! filesystem {
    ($it:expr) => {
        Filesystem {
            fs_type: $it.fs_type.to_string(),
            label: $it.label.to_string(),
            mount_point: $it.mount_point.to_string(),
            mount_options: $it.mount_options.to_string(),
        }
    };
}

/// A device with these fields, and the filesystem arguments of `$it`.
macro_rules! device {
    ($it:expr, $kind:ident { $($field:ident: $value:expr),* $(,)? }) => {
        $kind {
            $($field: $value,)*
            fs_type: Text::new($it.filesystem.fs_type.clone()),
            label: Text::new($it.filesystem.label.clone()),
            mount_point: Text::new($it.filesystem.mount_point.clone()),
            mount_options: Text::new($it.filesystem.mount_options.clone()),
        }
    };
}

fn each<A, B>(all: &BTreeMap<String, A>, convert: impl Fn(&A) -> B) -> BTreeMap<String, B> {
    all.iter().map(|(key, it)| (key.clone(), convert(it))).collect()
}

impl StorageLayout {
    /// The engine has checked each size.
    pub(super) fn profile(&self) -> Profile {
        let names = |all: &Set<String>| all.iter().cloned().collect();
        let partition = |it: &Partition| profile::Partition {
            name: it.name.to_string(),
            size: units::parse_size(&it.size).unwrap_or_default(),
            bootable: it.bootable,
            filesystem: filesystem!(it),
        };
        let volume = |it: &Volume| profile::Volume {
            size: units::parse_size(&it.size).unwrap_or_default(),
            filesystem: filesystem!(it),
        };
        Profile {
            disks: each(&self.disks, |it| profile::Disks {
                matching: it.r#match.traits(),
                count: it.count.try_into().unwrap_or_default(),
                boot: it.boot,
                partitions: it.partitions.iter().map(partition).collect(),
                filesystem: filesystem!(it),
            }),
            raids: each(&self.raids, |it| profile::Raid {
                level: it.level.0,
                members: names(&it.members),
                spares: names(&it.spares),
                filesystem: filesystem!(it),
            }),
            groups: each(&self.volume_groups, |it| profile::Group {
                members: names(&it.members),
                volumes: each(&it.volumes, volume),
            }),
            bcaches: each(&self.bcaches, |it| profile::Bcache {
                backing: it.backing.clone(),
                cache: it.cache.clone(),
                mode: it.mode.0,
                filesystem: filesystem!(it),
            }),
        }
    }

    pub(super) fn of(profile: Profile) -> Self {
        let names = |all: &BTreeSet<String>| Set(all.iter().cloned().collect());
        let size = |size| Spelled::new(units::spell(size));
        let partition = |it: &profile::Partition| {
            let name = Text::new(it.name.clone());
            device!(it, Partition { name: name, size: size(it.size), bootable: it.bootable })
        };
        let disks = |it: &profile::Disks| {
            device!(
                it,
                Disks {
                    r#match: Match::of(&it.matching),
                    count: it.count.try_into().unwrap_or_default(),
                    boot: it.boot,
                    partitions: it.partitions.iter().map(partition).collect(),
                }
            )
        };
        let raid = |it: &profile::Raid| {
            let [members, spares] = [&it.members, &it.spares].map(names);
            device!(it, Raid { level: Choice(it.level), members: members, spares: spares })
        };
        let group = |it: &profile::Group| VolumeGroup {
            members: names(&it.members),
            volumes: each(&it.volumes, |it| device!(it, Volume { size: size(it.size) })),
        };
        let bcache = |it: &profile::Bcache| {
            let mode = Choice(it.mode);
            device!(it, Bcache { backing: it.backing.clone(), cache: it.cache.clone(), mode: mode })
        };
        Self {
            disks: each(&profile.disks, disks),
            raids: each(&profile.raids, raid),
            volume_groups: each(&profile.groups, group),
            bcaches: each(&profile.bcaches, bcache),
        }
    }
}

impl Match {
    fn traits(&self) -> profile::Match {
        let text = |it: &Option<Text>| it.as_deref().map(str::to_owned);
        let bytes = |it: &Option<Spelled<Bytes>>| units::parse_bytes(it.as_ref()?).ok();
        let tags = self.tags.iter().flat_map(|all| all.iter()).map(Text::to_string);
        let pick = |it: &str| if it == "largest" { Pick::Largest } else { Pick::Smallest };
        profile::Match {
            name: text(&self.name),
            serial: text(&self.serial),
            id_path: text(&self.id_path),
            model: text(&self.model),
            tags: BTreeSet::from_iter(tags).into_iter().collect(),
            min_size: bytes(&self.min_size),
            max_size: bytes(&self.max_size),
            pick: self.pick.as_deref().map(pick),
        }
    }

    fn of(traits: &profile::Match) -> Self {
        let traits = traits.clone();
        let bytes = |bytes| Spelled::new(units::exact(bytes));
        let pick = |pick| if pick == Pick::Largest { "largest" } else { "smallest" }.to_owned();
        Self {
            name: traits.name.map(Text::new),
            serial: traits.serial.map(Text::new),
            id_path: traits.id_path.map(Text::new),
            model: traits.model.map(Text::new),
            tags: Some(Set(traits.tags.into_iter().map(Text::new).collect()))
                .filter(|it| !it.is_empty()),
            min_size: traits.min_size.map(bytes),
            max_size: traits.max_size.map(bytes),
            pick: traits.pick.map(pick),
        }
    }
}

pub(super) fn pins(devices: &Devices) -> Pins {
    let pin =
        |Device { id, name, serial, size, id_path }| Pin { id: id.0, name, serial, size, id_path };
    each(devices, |all| all.iter().cloned().map(pin).collect())
}

pub(super) fn devices(pins: &Pins) -> Devices {
    let device = |Pin { id, name, serial, size, id_path }| Device {
        id: NumericId(id),
        name,
        serial,
        size,
        id_path,
    };
    each(pins, |all| all.iter().cloned().map(device).collect())
}
