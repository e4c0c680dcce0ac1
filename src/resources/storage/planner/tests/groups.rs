//! RAIDs, volume groups and logical volumes.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::machines::{FIRST, is_untouched, layouts};
use crate::prelude::Result;
use crate::prelude::api::{self, Volume};
use crate::resources::storage::layout::{Holder, Layout};
use crate::resources::storage::lifecycle::{Added, Stored};
use crate::resources::storage::logical_volume::LogicalVolume;
use crate::resources::storage::planner::members::{Seat, Seats};
use crate::resources::storage::planner::model;
use crate::resources::storage::raid::Raid;
use crate::resources::storage::sizes;
use crate::resources::storage::steps::Step;
use crate::resources::storage::volume_group::VolumeGroup;
use plugin::{Object, ToValue as _, Value};

fn declare<R: Stored>(name: &str, arguments: Vec<(&'static str, Value)>) -> R {
    let common = [("machine", "host".to_value()), ("name", name.to_value())];
    R::decode(&Object::from_iter(common.into_iter().chain(arguments))).unwrap()
}

fn plan<R: Stored>(layout: &Layout, want: &R) -> Result<Vec<Step>> {
    want.steps(layout, want.locate(layout)?, None, Added::default())
}

/// Demands a refusal just if `is_impossible`. Gives the storage after steps that have converged.
fn apply<R: Stored>(before: &Layout, want: &R, is_impossible: bool) -> Option<Layout> {
    let steps = plan(before, want);
    assert_eq!(steps.is_err(), is_impossible, "{steps:?}");
    let after = model::run(before, &steps.ok()?);
    assert_eq!(plan(&after, want), Ok(Vec::new()));
    Some(after)
}

/// Demands a refusal just if it `is_in_use`, and else that only the object and `own` change.
fn destroy<R: Stored>(before: &Layout, state: &R, is_in_use: bool, own: &[u64]) {
    let steps = state.removal(before, state.locate(before).unwrap().unwrap(), Added::default());
    assert_eq!(steps.is_err(), is_in_use, "{steps:?}");
    let Ok(steps) = steps else { return };
    let after = model::run(before, &steps);
    assert_eq!(state.locate(&after).map(|id| id.map(Into::into)), Ok(None::<u64>));
    assert_leaves_the_rest(before, &after, own);
}

/// In the model, no block device has the id of a partition.
fn assert_leaves_the_rest(before: &Layout, after: &Layout, own: &[u64]) {
    for old in before.holders().filter(|old| !own.contains(&old.id())) {
        assert!(is_untouched(before, after, old.volume), "{:?} was changed", old.volume);
    }
}

fn ids(members: &[api::Member]) -> Vec<u64> {
    let mut ids: Vec<_> = members
        .iter()
        .map(|member| match *member {
            api::Member::Device(id) => id.0,
            api::Member::Partition(id) => id.0,
        })
        .collect();
    ids.sort_unstable();
    ids
}

/// The ids of a RAID's members, its spares and its own block device.
fn parts_of(raid: &api::Raid) -> Vec<u64> {
    let device = raid.virtual_device.iter().map(|device| device.id.0).collect();
    [ids(&raid.devices), ids(&raid.spare_devices), device].concat()
}

fn can_join(layout: &Layout, holder: &Holder, own: &[u64]) -> bool {
    let is_whole_and_unfit = |id| id == FIRST || !layout.device(id).unwrap().partitions.is_empty();
    let is_unfit = matches!(holder.volume, Volume::Device(id) if is_whole_and_unfit(id));
    own.contains(&holder.id()) || holder.filesystem.is_none() && !is_unfit
}

/// Which disk or partition to list, and whether to choose among all or only those that can join.
type Pick = (Index, bool);

fn picks(count: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Vec<Pick>> {
    prop::collection::vec((any::<Index>(), prop::bool::weighted(0.1)), count)
}

/// Also says whether one cannot join, or is there twice.
fn choose<'a>(layout: &'a Layout, picks: &[Pick], own: &[u64]) -> (Vec<Holder<'a>>, bool) {
    let is_virtual = |it: &Holder| {
        layout.device(it.id().into()).is_some_and(|it| it.r#type == api::BlockDeviceKind::Virtual)
    };
    let all: Vec<_> = layout.holders().filter(|it| !is_virtual(it)).collect();
    let (mut chosen, mut is_impossible) = (Vec::<Holder>::new(), false);
    for (index, is_wild) in picks {
        let is_fit = |it: &Holder| {
            can_join(layout, it, own) && chosen.iter().all(|other| other.volume != it.volume)
        };
        let fit: Vec<_> = all.iter().copied().filter(is_fit).collect();
        let holder = *index.get(if *is_wild || fit.is_empty() { &all } else { &fit });
        is_impossible |= !is_fit(&holder);
        chosen.push(holder);
    }
    (chosen, is_impossible)
}

fn lists([devices, partitions]: [&'static str; 2], all: &[Holder]) -> Vec<(&'static str, Value)> {
    let list = |is_partition: bool| {
        let of_kind = all.iter().filter(|it| it.is_partition() == is_partition);
        of_kind.map(|it| it.id().to_string()).collect::<Vec<_>>().to_value()
    };
    vec![(devices, list(false)), (partitions, list(true))]
}

fn sorted(holders: &[Holder]) -> Vec<u64> {
    let mut ids: Vec<_> = holders.iter().map(Holder::id).collect();
    ids.sort_unstable();
    ids
}

fn fs_types() -> impl Strategy<Value = Option<&'static str>> {
    prop::option::of(select(&["", "ext4", "xfs"][..]))
}

fn has_fs_type(device: &api::BlockDevice, wanted: Option<&str>) -> bool {
    let held = device.filesystem.as_ref().filter(|_| !Holder::device(device).is_member());
    wanted.is_none_or(|wanted| held.map_or("", |it| &it.fstype) == wanted)
}

fn seats() -> impl Strategy<Value = Seats> {
    let roles = prop::collection::vec(any::<Option<bool>>(), 8);
    let seat = |(id, role): (u64, Option<bool>)| {
        Some(Seat { is_spare: role?, is_partition: id % 2 == 1, id: id / 2 })
    };
    roles.prop_map(move |roles| (0..).zip(roles).filter_map(seat).collect())
}

proptest! {
    #![proptest_config(super::settings())]

    #[test]
    fn a_raid_gets_its_members_and_its_filesystem(
        before in layouts(), picks in picks(2..=4), fs_type in fs_types(),
    ) {
        let own = before.raids.first().map(parts_of).unwrap_or_default();
        let (chosen, has_misfit) = choose(&before, &picks, &own);
        let (active, spare) = chosen.split_at(2);
        let want: Raid = declare("md0", [
            lists(["block_devices", "partitions"], active),
            lists(["spare_devices", "spare_partitions"], spare),
            vec![("level", "1".to_value()), ("fs_type", fs_type.to_value())],
        ].concat());
        let is_member = before.holders().any(|it| it.name == "md0" && it.is_member());
        let is_impossible = has_misfit || is_member && fs_type.is_some_and(|it| !it.is_empty());
        let Some(after) = apply(&before, &want, is_impossible) else { return Ok(()) };

        let raid = &after.raids[0];
        prop_assert_eq!([ids(&raid.devices), ids(&raid.spare_devices)], [active, spare].map(sorted));
        prop_assert!(has_fs_type(raid.virtual_device.as_ref().unwrap(), fs_type));
        assert_leaves_the_rest(&before, &after, &[own, parts_of(raid)].concat());
        destroy(&after, &want, is_member, &parts_of(raid));
    }

    #[test]
    fn a_volume_group_gets_its_members(
        before in layouts(), picks in picks(1..=3), name in select(&["vgroot", "other"][..]),
    ) {
        let held = before.groups.iter().find(|group| group.name == name);
        let own = held.map(|group| ids(&group.devices)).unwrap_or_default();
        let (chosen, has_misfit) = choose(&before, &picks, &own);
        let want: VolumeGroup = declare(name, lists(["block_devices", "partitions"], &chosen));
        let Some(after) = apply(&before, &want, has_misfit) else { return Ok(()) };

        let group = after.find_group(name).unwrap().unwrap();
        prop_assert_eq!(ids(&group.devices), sorted(&chosen));
        assert_leaves_the_rest(&before, &after, &[own, sorted(&chosen)].concat());
        destroy(&after, &want, !group.logical_volumes.is_empty(), &sorted(&chosen));
    }

    #[test]
    fn a_logical_volume_gets_its_size_if_the_group_has_room(
        before in layouts(),
        name in select(&["lvroot", "other"][..]),
        gigabytes in select(vec![0, 1, 1, 2, 9, 10, 11, 20i64]),
        fs_type in fs_types(),
    ) {
        let want: LogicalVolume = declare(name, vec![
            ("volume_group", "vgroot".to_value()),
            ("size_gigabytes", gigabytes.to_value()),
            ("fs_type", fs_type.to_value()),
        ]);
        let full_name = format!("vgroot-{name}");
        let held = before.find_device(&full_name).unwrap();
        let room = before.groups.first().map(|it| it.available_size + held.map_or(0, |it| it.size));
        let fits = room.is_some_and(|room| (1..=sizes::gigabytes(room)).contains(&gigabytes));
        let Some(after) = apply(&before, &want, !fits) else { return Ok(()) };

        let volume = after.find_device(&full_name).unwrap().unwrap();
        prop_assert_eq!(sizes::gigabytes(volume.size), gigabytes);
        prop_assert!(has_fs_type(volume, fs_type));
        assert_leaves_the_rest(&before, &after, &[volume.id.0]);
        destroy(&after, &want, false, &[volume.id.0]);
    }

    #[test]
    fn a_raid_is_valid_at_every_stage(held in seats(), goal in seats()) {
        let active = |seats: &Seats| seats.0.iter().filter(|seat| !seat.is_spare).count();
        let mut now = held.clone();
        for next in held.stages(&goal) {
            // MAAS removes before it adds, and adds only what was free before the request.
            let (staying, added): (Vec<Seat>, _) = next.0.iter().partition(|it| now.0.contains(it));
            prop_assert!(active(&Seats(staying)) >= active(&held).min(active(&goal)));
            let has_role = |seat: &Seat| now.0.contains(&Seat { is_spare: !seat.is_spare, ..*seat });
            prop_assert!(!added.iter().any(has_role));
            now = next;
        }
        prop_assert_eq!(&now, &goal);
        prop_assert_eq!(goal.stages(&goal), []);
    }
}
