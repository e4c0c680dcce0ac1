use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::disk::{Disk, Part};
use super::filesystem::{Filesystem, with_free_mount_points};
use super::members::{Seat, Seats};
use super::model;
use crate::prelude::{Result, api};
use crate::resources::storage::layout::{Holder, Layout};
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::Step;

const PATHS: [&str; 8] = ["/", "/boot/efi", "/boot", "/a", "/b", "/c", "/d", "/e"];

fn text(choices: &'static [&'static str]) -> impl Strategy<Value = Option<String>> {
    prop::option::of(select(choices).prop_map(str::to_owned))
}

fn tags() -> impl Strategy<Value = Vec<String>> {
    subsequence(vec!["a".to_owned(), "b".to_owned()], 0..=2)
}

fn paths() -> impl Strategy<Value = Vec<&'static str>> {
    Just(PATHS.to_vec()).prop_shuffle()
}

/// Two disks of 40 GB with up to three partitions each, some of them members.
fn layouts() -> impl Strategy<Value = Layout> {
    let size = select(vec![512 * MIB, 1_000_000_000, 10_000_000_000, 10 << 30]);
    let fs_type = select(vec!["", "ext4", "ext4", "xfs", "swap", "raid"]);
    let partition = (size, fs_type, select(vec!["", "root", "efi"]), any::<[bool; 2]>(), tags());
    let disk = prop::collection::vec(partition, 0..=3);
    (prop::collection::vec(disk, 2), paths()).prop_map(|(disks, mut paths)| {
        let mut machine = api::Machine::default();
        for (device_id, drawn) in (1..).zip(disks) {
            let mut partitions = Vec::new();
            for (id, (size, fstype, label, [bootable, mounted], tags)) in
                (device_id * 10..).zip(drawn)
            {
                let mount_point = match fstype {
                    "swap" if mounted => "none",
                    "ext4" | "xfs" if mounted => paths.pop().unwrap(),
                    _ => "",
                };
                let [fstype, label, mount_point] = [fstype, label, mount_point].map(str::to_owned);
                let filesystem = (!fstype.is_empty()).then(|| api::Filesystem {
                    fstype,
                    label,
                    mount_point,
                    ..Default::default()
                });
                let (size, blank) = (sizes::aligned(size), api::Partition::default());
                partitions.push(api::Partition {
                    id,
                    device_id,
                    size,
                    bootable,
                    tags,
                    filesystem,
                    ..blank
                });
            }
            let (name, size) = (format!("sd{device_id}"), sizes::bytes(40));
            let blank = api::BlockDevice::default();
            machine.blockdevice_set.push(api::BlockDevice {
                id: device_id,
                name,
                size,
                partitions,
                ..blank
            });
        }
        Layout { machine: Arc::new(machine), ..Layout::default() }
    })
}

/// Declarations of the first disk that pass validation.
fn disks() -> impl Strategy<Value = Disk> {
    let filesystem = (text(&["", "ext4", "xfs", "swap"]), text(&["", "x"]), text(&["", "ro"]));
    let flags = [prop::option::of(any::<bool>()), prop::option::of(any::<bool>())];
    let part = (select(vec![1, 10, 11, 19]), filesystem, flags, prop::option::of(tags()));
    let disk = (select(vec![21, 40, 40, 50]), any::<Option<bool>>(), prop::option::of(tags()));
    (disk, prop::collection::vec(part, 0..=3), paths()).prop_map(|(disk, drawn, paths)| {
        let mut partitions = Vec::new();
        for (path, (gigabytes, filesystem, [bootable, mounted], tags)) in paths.iter().zip(drawn) {
            let (fs_type, label, options) = filesystem;
            let is_formatted = fs_type.as_ref().is_some_and(|it| !it.is_empty());
            let is_mounted = is_formatted && mounted == Some(true);
            let filesystem = Filesystem {
                fs_type,
                label: label.filter(|_| is_formatted),
                mount_point: mounted.map(|_| if is_mounted { *path } else { "" }.to_owned()),
                mount_options: options.filter(|_| is_mounted),
            };
            partitions.push(Part { gigabytes, bootable, filesystem, tags, ..Part::default() });
        }
        let (gigabytes, is_boot, tags) = disk;
        Disk {
            name: "sd1".to_owned(),
            gigabytes: Some(gigabytes),
            is_boot,
            tags,
            partitions,
            ..Disk::default()
        }
    })
}

fn plan(layout: &Layout, want: &Disk, prior: Option<&Disk>) -> Result<Vec<Step>> {
    with_free_mount_points(layout, want.steps(layout, layout.device(1), prior, true)?)
}

fn state(layout: &Layout, before: Option<&Disk>) -> Disk {
    Disk::shown(layout, layout.device(1).unwrap(), before)
}

fn seats() -> impl Strategy<Value = Seats> {
    let roles = prop::collection::vec(any::<Option<bool>>(), 8);
    let seat = |(id, role): (u64, Option<bool>)| {
        Some(Seat { is_spare: role?, is_partition: id % 2 == 1, id: id / 2 })
    };
    roles.prop_map(move |roles| (0..).zip(roles).filter_map(seat).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..maas_harness::seeded() })]

    #[test]
    fn maas_takes_every_step_and_a_second_plan_is_empty(
        before in layouts(), want in disks(), is_imported: bool,
    ) {
        let prior = is_imported.then(|| state(&before, None));
        let Ok(steps) = plan(&before, &want, prior.as_ref()) else { return Ok(()) };
        let after = model::run(&before, &steps);
        let shown = state(&after, Some(&want));
        prop_assert_eq!(plan(&after, &want, Some(&shown)), Ok(Vec::new()));

        prop_assert_eq!(shown.gigabytes, want.gigabytes);
        prop_assert_eq!(shown.partitions.len(), want.partitions.len());
        for (want, now) in want.partitions.iter().zip(&shown.partitions) {
            let has = |want: &Option<String>, now: &Option<String>| want.is_none() || want == now;
            let (wanted, held) = (&want.filesystem, &now.filesystem);
            prop_assert_eq!(want.gigabytes, now.gigabytes);
            prop_assert!(has(&wanted.fs_type, &held.fs_type) && has(&wanted.label, &held.label));
            prop_assert!(has(&wanted.mount_point, &held.mount_point));
            prop_assert!(has(&wanted.mount_options, &held.mount_options));
        }
    }

    #[test]
    fn a_create_announces_all_that_it_takes_away(before in layouts(), want in disks()) {
        let Ok(steps) = plan(&before, &want, None) else { return Ok(()) };
        let after = model::run(&before, &steps);
        for old in before.holders() {
            let new = after.holder(old.volume);
            let is_mounted = old.filesystem.is_some_and(|it| !it.mount_point.is_empty());
            let is_intact = new.is_some_and(|new| match (old.filesystem, new.filesystem) {
                (Some(old), Some(new)) => old == new || !is_mounted && old.fstype == new.fstype,
                (old, _) => old.is_none(),
            });
            let mut own = steps.iter().filter(|step| step.clears() == Some(old.volume));
            prop_assert!(is_intact || own.any(|step| step.loss(&before, true).is_some()));

            let is_declared = !want.partitions.is_empty() && (10..20).contains(&old.id());
            let is_kept = new.is_some_and(|new| new.filesystem.is_some());
            prop_assert!(is_intact || is_declared || old.is_default_mount() && is_kept);
        }
    }

    #[test]
    fn a_destroy_takes_only_what_the_state_shows(before in layouts(), shown in 0..=3usize, made: bool) {
        let (device, mut prior) = (before.device(1).unwrap(), state(&before, None));
        prior.partitions.truncate(shown);
        let is_ours = |id| prior.partitions.iter().any(|part| part.id == Some(id));
        let own: Vec<_> = prior.partitions.iter().filter_map(|part| part.id).collect();
        for step in Disk::removal(device, &own, made).unwrap_or_default() {
            let goes = |it: &&api::Partition| {
                step == Step::DeleteDisk(1) || step.clears() == Some(Holder::partition(it).volume)
            };
            prop_assert!(made || step != Step::DeleteDisk(1));
            for partition in device.partitions.iter().filter(goes) {
                prop_assert!(is_ours(partition.id) && !Holder::partition(partition).is_member());
            }
        }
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
