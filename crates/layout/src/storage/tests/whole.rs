//! Any valid layout goes to any other.

use std::collections::{BTreeMap, BTreeSet};

use super::owning;
use crate::storage::sizes::BOOT_RESERVE;
use crate::storage::testing::{Pair, hardware, label, pairs, parts};
use crate::storage::*;

const PAIRS: usize = 1000;

struct Case {
    pair: Pair,
    before: Layout,
    steps: Vec<Step>,
    after: Layout,
}

/// No pair may be refused.
fn cases() -> impl Iterator<Item = Case> {
    let go = |from: &Layout, to: &Wanted| {
        let steps = plan(from, to, &Scope::Whole).unwrap_or_else(|why| panic!("{why}\n{to:#?}"));
        (simulate(from, &steps).unwrap(), steps)
    };
    let blank = simulate(&Layout::default(), &hardware()).unwrap();
    pairs(maas_harness::seed()).take(PAIRS).map(move |pair| {
        let (before, _) = go(&blank, &pair.first);
        let (after, steps) = go(&before, &pair.second);
        Case { pair, before, steps, after }
    })
}

fn assert_holds(holder: Holder, want: &WantedFilesystem, tags: Option<&Vec<String>>) {
    let [fs_type, label, mount_point, mount_options] =
        [&want.fs_type, &want.label, &want.mount_point, &want.mount_options]
            .map(|text| text.clone().unwrap_or_default());
    let held = holder.filesystem().cloned().unwrap_or_default();
    assert_eq!(held, Filesystem { fs_type, label, mount_point, mount_options }, "{}", holder.name);
    let set = |tags: &Vec<String>| BTreeSet::from_iter(tags.clone());
    assert!(tags.is_none_or(|tags| set(tags) == set(&holder.contents.tags)));
}

fn assert_seated(layout: &Layout, seats: &Seats, members: &Members) {
    for list in List::ALL {
        let wanted = members.get(&list).into_iter().flatten().map(|member| match member {
            Member::Named(name) => name.clone(),
            Member::Partition { disk, index } => format!("{disk}[{index}]"),
        });
        let held: BTreeSet<_> = seats.list(list).map(|it| label(layout, it)).collect();
        assert_eq!(held, wanted.collect());
    }
}

/// Written without the planner's own comparisons.
fn assert_is(layout: &Layout, wanted: &Wanted) {
    let has_size = |size: Size, held: i64, room: i64, is_full: bool| match size {
        Size::Share(share) => (0..16 << 20).contains(&(room * share / 10_000 - held)),
        Size::Bytes(bytes) => held == sizes::aligned(bytes),
        _ => is_full,
    };
    let blank = WantedDisk::default();
    for disk in layout.devices.iter().filter(|it| it.is_physical) {
        let want = wanted.disks.iter().find(|it| it.serial.as_ref() == Some(&disk.serial));
        assert!(want.is_none_or(|want| want.name == disk.name));
        let want = want.unwrap_or(&blank);
        assert_eq!(want.is_boot, layout.boot_disk == Some(disk.id));
        assert_holds(disk.holder(), &want.filesystem, want.tags.as_ref());
        assert_eq!(disk.partitions.len(), want.partitions.len());
        for (held, want) in disk.partitions.iter().zip(&want.partitions) {
            assert!(has_size(
                want.size,
                held.size,
                disk.size,
                disk.unpartitioned() <= BOOT_RESERVE
            ));
            assert_eq!(Some(held.bootable), want.bootable);
            assert_holds(held.holder(), &want.filesystem, want.tags.as_ref());
        }
    }
    for want in &wanted.raids {
        let raid = layout.find_raid(&want.name).unwrap().unwrap();
        let device = layout.device(raid.device.unwrap()).unwrap();
        assert_eq!((raid.level, raid.size), (want.level, device.size));
        assert_seated(layout, &raid.seats, &want.members);
        assert_holds(device.holder(), &want.filesystem, None);
    }
    for want in &wanted.groups {
        assert_seated(
            layout,
            &layout.find_group(&want.name).unwrap().unwrap().seats,
            &want.members,
        );
    }
    for want in &wanted.volumes {
        let group = layout.find_group(&want.group).unwrap().unwrap();
        let volume = layout.volume_named(group, &want.name).unwrap();
        let is_full = layout.volumes_in(group).map(|it| it.size).sum::<i64>() == group.size;
        assert!(has_size(want.size, volume.size, group.size, is_full));
        assert_holds(volume.holder(), &want.filesystem, None);
    }
    for want in &wanted.bcaches {
        let bcache = layout.bcaches.iter().find(|it| it.name == want.name).unwrap();
        let alone = |member: &Member| [(member.list(false), vec![member.clone()])].into();
        assert_seated(layout, &bcache.seats, &alone(&want.backing));
        assert_seated(
            layout,
            &layout.cache_set(bcache.cache_set).unwrap().seats,
            &alone(&want.cache),
        );
        let device = layout.device(bcache.device.unwrap()).unwrap();
        assert_eq!(
            (bcache.mode, vec![device.size]),
            (want.mode, layout.sizes(&bcache.seats.active))
        );
        assert_holds(device.holder(), &want.filesystem, None);
    }
    assert!(
        layout.cache_sets.iter().all(|set| layout.bcaches.iter().any(|it| it.cache_set == set.id))
    );
    let provided = layout.devices.iter().filter(|it| !it.is_physical).count();
    assert_eq!(
        [layout.raids.len(), layout.groups.len(), provided],
        [
            wanted.raids.len(),
            wanted.groups.len(),
            wanted.raids.len() + wanted.volumes.len() + wanted.bcaches.len()
        ]
    );
}

/// Where `volume` is and how large, with all that it stands on, and without ids.
fn footing(layout: &Layout, volume: Volume) -> String {
    let of_seats = |seats: &Seats| {
        [&seats.active, &seats.spares]
            .map(|role| BTreeSet::from_iter(role.iter().map(|it| footing(layout, *it))))
    };
    let below = match volume {
        Volume::Partition(id) => {
            let all = &layout.device_with(id).unwrap().partitions;
            let so_far = all.iter().filter(|it| it.id <= id).map(|it| (it.size, it.bootable));
            format!("{} {:?}", layout.device_with(id).unwrap().serial, Vec::from_iter(so_far))
        }
        Volume::Device(id) => {
            let raid = layout.raids.iter().find(|raid| raid.device == Some(id));
            let raid = raid.map(|it| (it.level, of_seats(&it.seats)));
            let group = layout.group_with(id).map(|it| of_seats(&it.seats));
            let bcache = layout.bcaches.iter().find(|it| it.device == Some(id));
            let bcache = bcache.map(|it| {
                [&it.seats, &layout.cache_set(it.cache_set).unwrap().seats].map(of_seats)
            });
            format!("{} {raid:?} {group:?} {bcache:?}", layout.device(id).unwrap().serial)
        }
    };
    format!("{} {} on {below}", label(layout, volume), layout.holder(volume).unwrap().size)
}

#[test]
fn the_steps_reach_what_is_wanted_and_a_second_plan_is_empty() {
    for Case { pair, before, after, .. } in cases() {
        assert_is(&before, &pair.first);
        assert_is(&after, &pair.second);
        assert_eq!(plan(&after, &pair.second, &Scope::Whole), Ok(Vec::new()));
    }
}

#[test]
fn what_is_unchanged_stays() {
    for Case { before, steps, after, .. } in cases() {
        let new: BTreeMap<_, _> =
            after.holders().map(|it| (footing(&after, it.volume), it)).collect();
        for old in before.holders() {
            let Some(new) = new.get(&footing(&before, old.volume)) else { continue };
            assert_eq!(old.volume, new.volume, "{} was built anew: {steps:#?}", old.name);
            let rewrites = |step: &Step| match *step {
                Step::Unmount(it) | Step::Format { volume: Handle::Held(it), .. } => {
                    it == old.volume
                }
                _ => false,
            };
            assert!(old.filesystem() != new.filesystem() || !steps.iter().any(rewrites));
        }
    }
}

/// One resource's share of the second layout, on a machine that has the first.
#[test]
fn a_part_touches_nothing_beyond_its_own() {
    let mut accepted = 0;
    for Case { pair, before, .. } in cases().take(PAIRS / 4) {
        for part in parts(&pair.second) {
            let Ok(steps) = plan(&before, &part, &owning([])) else { continue };
            let after = simulate(&before, &steps).unwrap();
            accepted += usize::from(!steps.is_empty());
            let disk = part.disks.first().map(|it| it.locate(&before).unwrap().unwrap());
            let names =
                part.raids.iter().map(|it| &it.name).chain(part.groups.iter().map(|it| &it.name));
            let names: Vec<_> = names.map(String::as_str).collect();
            let is_own = |old: Holder| {
                let mut arrays = before.arrays().chain(after.arrays());
                let is_on = |disk: &Device| {
                    disk.partitions.iter().any(|it| it.holder().volume == old.volume)
                };
                disk.is_some_and(|disk| disk.holder().volume == old.volume || is_on(disk))
                    || names.contains(&old.name)
                    || arrays
                        .any(|(_, name, seats)| names.contains(&name) && seats.contains(old.volume))
                    || part.volumes.iter().any(|it| format!("{}-{}", it.group, it.name) == old.name)
            };
            for old in before.holders().filter(|old| !is_own(*old)) {
                assert!(super::machines::is_untouched(&before, &after, old.volume), "{steps:#?}");
            }
            for old in before.arrays().filter(|(_, name, _)| !names.contains(name)) {
                assert!(after.arrays().any(|new| new == old), "{steps:#?}");
            }
        }
    }
    assert!(accepted > PAIRS / 10, "only {accepted} parts had steps");
}

/// Whether two keys have traded their values.
fn has_swap<K: Ord, V: PartialEq>([old, new]: [BTreeMap<K, V>; 2]) -> bool {
    let changed =
        || old.iter().filter_map(|(key, was)| Some((was, new.get(key).filter(|it| *it != was)?)));
    changed().any(|(was, is)| changed().any(|other| other == (is, was)))
}

#[test]
fn the_pairs_reach_the_hard_cases() {
    let mut reached = BTreeMap::<_, usize>::new();
    for Case { pair, before, after, .. } in cases() {
        let is_share = |size| matches!(size, Size::Share(_));
        let mut partitions = pair.second.disks.iter().flat_map(|it| &it.partitions);
        let both = [&before, &after];
        let is_raid =
            |volume| after.raids.iter().any(|it| it.device.map(Volume::Device) == Some(volume));
        let is_logical =
            |volume| matches!(volume, Volume::Device(id) if after.group_with(id).is_some());
        let homes = both.map(|layout| {
            let seats =
                layout.arrays().flat_map(|(_, name, seats)| seats.all().map(move |it| (it, name)));
            seats.collect()
        });
        let names = |is_physical: bool| {
            has_swap(both.map(|layout| {
                let devices = layout.devices.iter().filter(|it| it.is_physical == is_physical);
                devices.map(|it| (it.id, &it.name)).collect()
            }))
        };
        let is_mounted = |it: &Holder| it.mount_point().starts_with('/');
        let mounts = both.map(|layout| {
            layout.holders().filter(is_mounted).map(|it| (it.volume, it.mount_point())).collect()
        });
        let changes_in_place =
            |old: &Raid| after.raid(old.id).is_some_and(|it| it.seats != old.seats);
        for (case, is_reached) in [
            ("RAID with spares", after.raids.iter().any(|it| !it.seats.spares.is_empty())),
            ("LVM", after.groups.iter().any(|it| !it.volumes.is_empty())),
            ("LVM on RAID", after.groups.iter().any(|it| it.seats.all().any(is_raid))),
            ("RAID on RAID", after.raids.iter().any(|it| it.seats.all().any(is_raid))),
            ("an array on LVM", after.arrays().any(|(.., seats)| seats.all().any(is_logical))),
            ("a RAID changes in place", before.raids.iter().any(changes_in_place)),
            ("bcache on RAID", after.bcaches.iter().any(|it| it.seats.all().any(is_raid))),
            ("a shared cache", after.bcaches.len() > after.cache_sets.len()),
            (
                "a bcache changes in place",
                before.bcaches.iter().any(|old| after.bcache(old.id).is_some_and(|it| it != old)),
            ),
            ("a percentage of a disk", partitions.any(|it| is_share(it.size))),
            ("a percentage of a group", pair.second.volumes.iter().any(|it| is_share(it.size))),
            ("arrays swap members", has_swap(homes)),
            ("disks swap names", names(true)),
            ("RAIDs swap names", names(false)),
            (
                "groups swap names",
                has_swap(both.map(|it| it.groups.iter().map(|it| (it.id, &it.name)).collect())),
            ),
            ("mount points swap", has_swap(mounts)),
            ("the boot disk moves", before.boot_disk != after.boot_disk),
        ] {
            *reached.entry(case).or_default() += usize::from(is_reached);
        }
    }
    assert!(reached.values().all(|count| *count > 0), "{reached:#?}");
}
