//! One RAID, volume group or logical volume, in [`Scope::Parts`].

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use types::{BlockDeviceId, PartitionId, RaidLevel};

use super::machines::{SD1, is_untouched, layouts};
use super::owning;
use crate::storage::*;

/// Demands a refusal just if `is_impossible`. Gives the storage after steps that have converged.
fn apply(before: &Layout, wanted: &Wanted, is_impossible: bool) -> Option<Layout> {
    let steps = plan(before, wanted, &owning([]));
    assert_eq!(steps.is_err(), is_impossible, "{steps:?}");
    let after = simulate(before, &steps.ok()?).unwrap();
    assert_eq!(plan(&after, wanted, &owning([])), Ok(Vec::new()));
    Some(after)
}

/// Demands a refusal just if it `is_in_use`, and else that only the object and `own` change.
fn destroy(before: &Layout, object: Object, is_in_use: bool, own: &[Volume]) {
    let steps = plan(before, &Wanted::default(), &owning([object]));
    assert_eq!(steps.is_err(), is_in_use, "{steps:?}");
    let Ok(steps) = steps else { return };
    let after = simulate(before, &steps).unwrap();
    assert!(after.objects().all(|it| it != object));
    assert_leaves_the_rest(before, &after, own);
}

fn assert_leaves_the_rest(before: &Layout, after: &Layout, own: &[Volume]) {
    for old in before.holders().filter(|old| !own.contains(&old.volume)) {
        assert!(is_untouched(before, after, old.volume), "{:?} was changed", old.volume);
    }
}

/// A RAID's members, its spares and its own block device.
fn parts_of(raid: &Raid) -> Vec<Volume> {
    raid.seats.all().chain(raid.device.map(Volume::Device)).collect()
}

fn can_join(layout: &Layout, holder: &Holder, own: &[Volume]) -> bool {
    let is_whole_and_unfit = |id| id == SD1 || !layout.device(id).unwrap().partitions.is_empty();
    let is_unfit = matches!(holder.volume, Volume::Device(id) if is_whole_and_unfit(id));
    own.contains(&holder.volume) || holder.contents.filesystem.is_none() && !is_unfit
}

/// Which disk or partition to list, and whether to choose among all or only those that can join.
type Pick = (Index, bool);

fn picks(count: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Vec<Pick>> {
    prop::collection::vec((any::<Index>(), prop::bool::weighted(0.1)), count)
}

/// Also says whether one cannot join, or is there twice.
fn choose(layout: &Layout, picks: &[Pick], own: &[Volume]) -> (Vec<Volume>, bool) {
    let is_virtual = |it: &Holder| matches!(it.volume, Volume::Device(id) if !layout.device(id).unwrap().is_physical);
    let all: Vec<_> = layout.holders().filter(|it| !is_virtual(it)).collect();
    let (mut chosen, mut is_impossible) = (Vec::new(), false);
    for (index, is_wild) in picks {
        let is_fit = |it: &Holder| can_join(layout, it, own) && !chosen.contains(&it.volume);
        let fit: Vec<_> = all.iter().copied().filter(is_fit).collect();
        let holder = *index.get(if *is_wild || fit.is_empty() { &all } else { &fit });
        is_impossible |= !is_fit(&holder);
        chosen.push(holder.volume);
    }
    (chosen, is_impossible)
}

/// All four lists, by id.
fn members(active: &[Volume], spares: &[Volume]) -> Members {
    let list = |list: List| {
        let role = if list.has_spares() { spares } else { active };
        let listed = role.iter().filter(|it| it.is_partition() == list.has_partitions());
        (list, listed.map(|it| Member::Named(it.number().to_string())).collect())
    };
    List::ALL.map(list).into()
}

fn set(volumes: &[Volume]) -> BTreeSet<Volume> {
    volumes.iter().copied().collect()
}

fn filesystems() -> impl Strategy<Value = WantedFilesystem> {
    prop::option::of(select(&["", "ext4", "xfs"][..]))
        .prop_map(|it| WantedFilesystem { fs_type: it.map(str::to_owned), ..Default::default() })
}

fn has_fs_type(device: &Device, wanted: &WantedFilesystem) -> bool {
    let held = device.holder().filesystem().map_or("", |it| &it.fs_type);
    wanted.fs_type.as_ref().is_none_or(|wanted| held == wanted)
}

fn seats() -> impl Strategy<Value = Seats> {
    prop::collection::vec(any::<Option<bool>>(), 8).prop_map(|roles| {
        let all = (0..4)
            .flat_map(|id| [Volume::Device(BlockDeviceId(id)), Volume::Partition(PartitionId(id))]);
        let with = |role| {
            all.clone().zip(&roles).filter(|it| *it.1 == Some(role)).map(|it| it.0).collect()
        };
        Seats { active: with(true), spares: with(false) }
    })
}

proptest! {
    #![proptest_config(super::settings())]

    #[test]
    fn a_raid_gets_its_members_and_its_filesystem(
        before in layouts(), picks in picks(2..=4), filesystem in filesystems(),
    ) {
        let own = before.raids.first().map(parts_of).unwrap_or_default();
        let (chosen, has_misfit) = choose(&before, &picks, &own);
        let (active, spares) = chosen.split_at(2);
        let is_member = before.holders().any(|it| it.name == "md0" && it.is_member());
        let is_formatted = filesystem.fs_type.as_ref().is_some_and(|it| !it.is_empty());
        let (name, members) = ("md0".to_owned(), members(active, spares));
        let want = WantedRaid { id: None, name, level: RaidLevel::Raid1, members, filesystem };
        let wanted = Wanted { raids: vec![want.clone()], ..Default::default() };
        let is_impossible = has_misfit || is_member && is_formatted;
        let Some(after) = apply(&before, &wanted, is_impossible) else { return Ok(()) };

        let raid = &after.raids[0];
        prop_assert_eq!(&raid.seats, &Seats { active: set(active), spares: set(spares) });
        prop_assert!(before.raids.iter().all(|old| old.id == raid.id), "it was built anew");
        prop_assert!(has_fs_type(after.device(raid.device.unwrap()).unwrap(), &want.filesystem));
        assert_leaves_the_rest(&before, &after, &[own, parts_of(raid)].concat());
        destroy(&after, Object::Raid(raid.id), is_member, &parts_of(raid));
    }

    #[test]
    fn a_volume_group_gets_its_members(
        before in layouts(), picks in picks(1..=3), name in select(&["vgroot", "other"][..]),
    ) {
        let held = before.groups.iter().find(|group| group.name == name);
        let own: Vec<_> = held.iter().flat_map(|group| group.seats.all()).collect();
        let (chosen, has_misfit) = choose(&before, &picks, &own);
        let want = WantedGroup { id: None, name: name.to_owned(), members: members(&chosen, &[]) };
        let wanted = Wanted { groups: vec![want], ..Default::default() };
        let Some(after) = apply(&before, &wanted, has_misfit) else { return Ok(()) };

        let group = after.find_group(name).unwrap().unwrap();
        prop_assert_eq!(&group.seats.active, &set(&chosen));
        assert_leaves_the_rest(&before, &after, &[own, chosen.clone()].concat());
        destroy(&after, Object::Group(group.id), !group.volumes.is_empty(), &chosen);
    }

    #[test]
    fn a_logical_volume_gets_its_size_if_the_group_has_room(
        before in layouts(),
        name in select(&["lvroot", "other"][..]),
        gigabytes in select(vec![0, 1, 1, 2, 9, 10, 11, 20i64]),
        filesystem in filesystems(),
    ) {
        let (group, full_name) = ("vgroot".to_owned(), format!("vgroot-{name}"));
        let size = Size::Gigabytes(gigabytes);
        let want = WantedVolume { id: None, group, name: name.to_owned(), size, filesystem };
        let wanted = Wanted { volumes: vec![want.clone()], ..Default::default() };
        let room = before.groups.first().map(|group| {
            let others = before.volumes_in(group).filter(|it| it.name != full_name);
            group.size - others.map(|it| it.size).sum::<i64>()
        });
        let fits = room.is_some_and(|room| (1..=sizes::gigabytes(room)).contains(&gigabytes));
        let Some(after) = apply(&before, &wanted, !fits) else { return Ok(()) };

        let volume = after.find_device(&full_name).unwrap().unwrap();
        prop_assert_eq!(sizes::gigabytes(volume.size), gigabytes);
        prop_assert!(has_fs_type(volume, &want.filesystem));
        assert_leaves_the_rest(&before, &after, &[Volume::Device(volume.id)]);
        destroy(&after, Object::LogicalVolume(volume.id), false, &[Volume::Device(volume.id)]);
    }

    #[test]
    fn a_raid_is_valid_at_every_stage(held in seats(), goal in seats()) {
        let mut now = held.clone();
        for next in held.stages(&goal) {
            // MAAS removes before it adds, and adds only what was free before the request.
            let staying = next.active.intersection(&now.active).count();
            prop_assert!(staying >= held.active.len().min(goal.active.len()));
            prop_assert!(next.active.is_disjoint(&now.spares) && next.spares.is_disjoint(&now.active));
            now = next;
        }
        prop_assert_eq!(&now, &goal);
        prop_assert_eq!(goal.stages(&goal), []);
    }
}
