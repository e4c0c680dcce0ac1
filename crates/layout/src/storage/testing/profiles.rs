//! Turns a drawn layout into a profile that boots.

use std::collections::BTreeSet;

use types::RaidLevel;

use crate::storage::profile::{Bcache, Disks, Group, Match, Partition, Profile, Raid, Volume};
use crate::storage::sizes::MIB;
use crate::storage::{Filesystem, Member, Members, Size, Wanted, WantedFilesystem};

/// Beside the disks of [`hardware`](super::hardware), the machine needs two with this tag.
pub const SYSTEM_TAG: &str = "ssd";

fn mounted(fs_type: &str, at: &str) -> Filesystem {
    Filesystem { fs_type: fs_type.into(), mount_point: at.into(), ..Filesystem::default() }
}

/// The system's own disks have what is under /boot.
fn filesystem(wanted: &WantedFilesystem) -> Filesystem {
    let WantedFilesystem { fs_type, label, mount_point, mount_options } = wanted.clone();
    let [fs_type, label, at, mount_options] =
        [fs_type, label, mount_point, mount_options].map(Option::unwrap_or_default);
    Filesystem { fs_type, label, mount_point: at.replace("/boot", "/opt"), mount_options }
}

fn name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.replace('-', "."),
        Member::Partition { disk, index } => format!("{disk}.p{index}"),
    }
}

fn names(members: &Members, spares: bool) -> BTreeSet<String> {
    let lists = members.iter().filter(|(list, _)| list.has_spares() == spares);
    lists.flat_map(|(_, all)| all).map(name).collect()
}

/// Each drawn disk is a key that matches its serial number.
pub fn profile(wanted: &Wanted) -> Profile {
    let mut profile = Profile::default();
    for disk in &wanted.disks {
        let partitions = disk.partitions.iter().enumerate().map(|(index, it)| Partition {
            name: format!("p{index}"),
            size: it.size,
            bootable: it.bootable.filter(|it| *it),
            filesystem: filesystem(&it.filesystem),
        });
        let disks = Disks {
            matching: Match { serial: disk.serial.clone(), ..Match::default() },
            count: 1,
            boot: disk.is_boot && disk.name != "sda",
            partitions: partitions.collect(),
            filesystem: filesystem(&disk.filesystem),
        };
        profile.disks.insert(disk.name.clone(), disks);
    }
    for it in &wanted.raids {
        let (members, spares) = (names(&it.members, false), names(&it.members, true));
        let raid =
            Raid { level: it.level, members, spares, filesystem: filesystem(&it.filesystem) };
        profile.raids.insert(it.name.clone(), raid);
    }
    for group in &wanted.groups {
        let volumes = wanted.volumes.iter().filter(|it| it.group == group.name).map(|it| {
            (it.name.clone(), Volume { size: it.size, filesystem: filesystem(&it.filesystem) })
        });
        let new = Group { members: names(&group.members, false), volumes: volumes.collect() };
        profile.groups.insert(group.name.clone(), new);
    }
    for it in &wanted.bcaches {
        let (backing, cache) = (name(&it.backing), name(&it.cache));
        let bcache =
            Bcache { backing, cache, mode: it.mode, filesystem: filesystem(&it.filesystem) };
        profile.bcaches.insert(it.name.clone(), bcache);
    }
    add_system(&mut profile);
    profile
}

fn add_system(profile: &mut Profile) {
    let partition = |name: &str, size, filesystem| Partition {
        name: name.into(),
        size,
        bootable: None,
        filesystem,
    };
    let system = Disks {
        matching: Match { tags: vec![SYSTEM_TAG.into()], ..Match::default() },
        count: 2,
        partitions: vec![
            partition("", Size::Bytes(512 * MIB), mounted("fat32", "/boot/efi")),
            partition("", Size::Share(200), mounted("ext4", "/boot")),
            partition("root", Size::Rest, Filesystem::default()),
        ],
        ..Disks::default()
    };
    profile.disks.insert("system".into(), system);
    if profile.check_boots(Default::default()).is_err() {
        let (members, filesystem) = (["system.root".into()].into(), mounted("ext4", "/"));
        let mirror = Raid { level: RaidLevel::Raid1, members, filesystem, ..Raid::default() };
        profile.raids.insert("mirror".into(), mirror);
    }
}
