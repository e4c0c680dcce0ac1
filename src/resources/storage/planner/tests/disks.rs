//! A disk and its partitions.

use proptest::prelude::*;
use proptest::sample::select;

use super::machines::{FIRST, GIGABYTES, blank, is_untouched, layouts, paths, tags};
use crate::prelude::api::{self, Volume};
use crate::prelude::{Diagnostic, Result};
use crate::resources::storage::layout::{Holder, Layout, partitions};
use crate::resources::storage::planner::disk::{Disk, Part};
use crate::resources::storage::planner::filesystem::{Filesystem, with_free_mount_points};
use crate::resources::storage::planner::model;
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::Step;

fn text(choices: &'static [&'static str]) -> impl Strategy<Value = Option<String>> {
    prop::option::of(select(choices).prop_map(str::to_owned))
}

/// Partitions that pass validation.
fn parts() -> impl Strategy<Value = Vec<Part>> {
    let filesystem = (text(&["", "ext4", "xfs", "swap"]), text(&["", "x"]), text(&["", "ro"]));
    let flags = [prop::option::of(any::<bool>()), prop::option::of(any::<bool>())];
    let part = (select(vec![1, 10, 11, 19]), filesystem, flags, prop::option::of(tags()));
    (prop::collection::vec(part, 0..=3), paths()).prop_map(|(drawn, paths)| {
        let mut parts = Vec::new();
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
            parts.push(Part { gigabytes, bootable, filesystem, tags, ..Part::default() });
        }
        parts
    })
}

/// How the resource stands to the disk that it declares.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Standing {
    /// It creates a disk that the machine lacks.
    New,
    /// It creates `sd1`, which is there.
    Found,
    Imported,
    /// It added `sd1` earlier.
    Added,
}

#[derive(Debug)]
struct Case {
    before: Layout,
    want: Disk,
    standing: Standing,
}

fn cases() -> impl Strategy<Value = Case> {
    let standing =
        select(vec![Standing::New, Standing::Found, Standing::Imported, Standing::Added]);
    let size = prop::option::weighted(0.7, select(vec![21, 40, 40, 40, 40, 50]));
    let block_size = prop::option::of(select(vec![512, 4096, 4096, 4096]));
    let disk = (size, block_size, any::<Option<bool>>(), prop::option::of(tags()), parts());
    (layouts(), standing, disk).prop_map(|(before, standing, disk)| {
        let (gigabytes, block_size, is_boot, tags, partitions) = disk;
        let id_path = (standing == Standing::New).then(|| "/dev/new".to_owned());
        let name = if standing == Standing::New { "new" } else { "sd1" }.to_owned();
        let want = Disk {
            name,
            gigabytes,
            block_size,
            id_path,
            is_boot,
            tags,
            partitions,
            ..Disk::default()
        };
        Case { before, want, standing }
    })
}

fn plan(layout: &Layout, want: &Disk, prior: Option<&Disk>, is_added: bool) -> Result<Vec<Step>> {
    with_free_mount_points(layout, want.steps(layout, want.locate(layout)?, prior, is_added)?)
}

impl Case {
    fn held(&self) -> Vec<&api::Partition> {
        let device = self.before.device(FIRST).filter(|_| self.standing != Standing::New);
        device.map(partitions).unwrap_or_default()
    }

    fn has_state(&self) -> bool {
        matches!(self.standing, Standing::Imported | Standing::Added)
    }

    /// The steps, or `None` after a refusal that has its reason.
    fn steps(&self) -> Option<Vec<Step>> {
        let state = || Disk::shown(&self.before, self.before.device(FIRST).unwrap(), None);
        let (prior, is_added) = (self.has_state().then(state), self.standing == Standing::Added);
        let steps = plan(&self.before, &self.want, prior.as_ref(), is_added);
        assert!(steps.is_err() || !self.contradicts_maas(), "a measured value is not checked");
        steps.inspect_err(|error| assert!(self.explains(error), "needless: {error}")).ok()
    }

    fn explains(&self, refusal: &Diagnostic) -> bool {
        let reasons = [
            ("Unknown disk", self.standing == Standing::New && self.want.gigabytes.is_none()),
            ("The disk is not as described", self.contradicts_maas()),
            ("The partitions do not fit", self.overflows()),
            ("Still in use", self.displaces_a_member()),
            ("The mount point is taken", self.wants_a_taken_mount_point()),
        ];
        reasons.iter().any(|(summary, holds)| *holds && refusal.is(summary))
    }

    fn contradicts_maas(&self) -> bool {
        matches!(self.standing, Standing::Found | Standing::Imported)
            && (self.want.gigabytes.is_some_and(|size| size != GIGABYTES)
                || self.want.block_size.is_some_and(|size| size != 4096))
    }

    fn overflows(&self) -> bool {
        let size = self.want.gigabytes.unwrap_or(GIGABYTES);
        let declared: i64 = self.want.partitions.iter().map(|part| part.gigabytes).sum();
        let held: i64 = self.held().iter().map(|partition| partition.size).sum();
        let is_squeezed = size < GIGABYTES && held + 16 * MIB > sizes::bytes(size);
        declared > size || is_squeezed && (declared == 0 || declared == size)
    }

    /// A member stays if it and all before it are declared just as they are, with no filesystem.
    /// A first declaration clears the whole disk of MAAS's own LVM layout.
    fn displaces_a_member(&self) -> bool {
        let (held, want) = (self.held(), &self.want.partitions);
        let is_same = |(want, now): &(&Part, &&api::Partition)| {
            sizes::aligned(sizes::bytes(want.gigabytes)) == now.size
                && want.bootable.is_none_or(|bootable| bootable == now.bootable)
        };
        let default = self.before.default_group(self.before.device(FIRST).unwrap());
        let default = default.filter(|_| !self.has_state());
        let same = want.iter().zip(&held).take_while(is_same).count();
        let is_safe = |index: usize, id: api::PartitionId| match default {
            Some(group) => group.devices.iter().any(|member| member.partition() == Some(id)),
            None => {
                index < same && want[index].filesystem.fs_type.as_ref().is_none_or(String::is_empty)
            }
        };
        let mut members =
            held.iter().enumerate().filter(|(_, it)| Holder::partition(it).is_member());
        !want.is_empty() && members.any(|(index, member)| !is_safe(index, member.id))
    }

    /// By something on another disk, or by a partition of the state whose mount is left unmanaged.
    fn wants_a_taken_mount_point(&self) -> bool {
        let (held, want) = (self.held(), &self.want.partitions);
        let is_wanted = |holder: &Holder| {
            let at = holder.filesystem.map(|it| &it.mount_point).filter(|at| at.starts_with('/'));
            at.is_some() && want.iter().any(|part| part.filesystem.mount_point.as_ref() == at)
        };
        self.before.holders().filter(is_wanted).any(|holder| {
            match held.iter().position(|it| Holder::partition(it).volume == holder.volume) {
                None => !holder.is_default_mount(),
                Some(index) => {
                    let is_unmanaged = |part: &Part| part.filesystem.mount_point.is_none();
                    self.has_state() && want.get(index).is_some_and(is_unmanaged)
                }
            }
        })
    }

    /// Whether the declared partitions stand where `volume` does.
    fn replaces(&self, volume: Volume) -> bool {
        let default = self.before.default_group(self.before.device(FIRST).unwrap());
        let mut volumes = default.iter().flat_map(|group| &group.logical_volumes);
        let is_on_disk = matches!(volume, Volume::Partition { device_id: FIRST, .. })
            || volumes.any(|it| Volume::Device(it.id) == volume);
        is_on_disk && self.standing != Standing::New && !self.want.partitions.is_empty()
    }
}

#[test]
fn a_reformatted_partition_keeps_its_mount_point_from_the_others() {
    let part = |fs_type: &str, at: Option<&str>| {
        let (fs_type, mount_point) = (Some(fs_type.to_owned()), at.map(str::to_owned));
        let filesystem = Filesystem { fs_type, mount_point, ..Filesystem::default() };
        Part { gigabytes: 1, filesystem, ..Part::default() }
    };
    let disk = |partitions| Disk { name: "sd1".to_owned(), partitions, ..Disk::default() };
    let first = disk(vec![part("ext4", Some("/a"))]);
    let before = model::run(&blank(), &plan(&blank(), &first, None, false).unwrap());
    let want = disk(vec![part("xfs", None), part("xfs", Some("/a"))]);
    assert_eq!(Case { before, want, standing: Standing::Imported }.steps(), None);
}

proptest! {
    #![proptest_config(super::settings())]

    #[test]
    fn maas_takes_every_step_and_a_second_plan_is_empty(case in cases()) {
        let Some(steps) = case.steps() else { return Ok(()) };
        let (after, want) = (model::run(&case.before, &steps), &case.want);
        let shown = Disk::shown(&after, want.locate(&after).unwrap().unwrap(), Some(want));
        prop_assert_eq!(plan(&after, want, Some(&shown), false), Ok(Vec::new()));

        let block_size = if case.standing == Standing::New { 512 } else { 4096 };
        prop_assert_eq!(shown.block_size, want.block_size.or(Some(block_size)));
        prop_assert_eq!(shown.gigabytes, want.gigabytes.or(Some(GIGABYTES)));
        prop_assert_eq!(shown.partitions.len(), want.partitions.len());
        for (want, now) in want.partitions.iter().zip(&shown.partitions) {
            let has = |want: &Option<String>, now: &Option<String>| want.is_none() || want == now;
            let (wanted, held) = (&want.filesystem, &now.filesystem);
            prop_assert_eq!(want.gigabytes, now.gigabytes);
            prop_assert!(has(&wanted.fs_type, &held.fs_type) && has(&wanted.label, &held.label));
            prop_assert!(has(&wanted.mount_point, &held.mount_point));
            prop_assert!(has(&wanted.mount_options, &held.mount_options));
        }
        for old in case.before.holders().filter(|old| !case.replaces(old.volume)) {
            prop_assert!(is_untouched(&case.before, &after, old.volume), "{:?}", old.volume);
        }
    }

    #[test]
    fn a_create_announces_all_that_it_takes_away(mut case in cases()) {
        if case.has_state() {
            case.standing = Standing::Found;
        }
        let Some(steps) = case.steps() else { return Ok(()) };
        let after = model::run(&case.before, &steps);
        for old in case.before.holders() {
            let is_mounted = old.filesystem.is_some_and(|it| !it.mount_point.is_empty());
            let is_intact = after.holder(old.volume).is_some_and(|new| {
                match (old.filesystem, new.filesystem) {
                    (Some(old), Some(new)) => old == new || !is_mounted && old.fstype == new.fstype,
                    (old, _) => old.is_none(),
                }
            });
            let mut own = steps.iter().filter(|step| step.clears() == Some(old.volume));
            prop_assert!(is_intact || own.any(|step| step.loss(&case.before, true).is_some()));
        }
    }

    #[test]
    fn no_update_gives_a_record_the_serial_or_the_name_of_another_disk(
        before in layouts(),
        name in select(&["sd1", "sd2", "free"][..]),
        serial in text(&["S1", "S2", "unknown"]),
        is_added: bool,
    ) {
        let (device, name) = (before.device(FIRST).unwrap(), name.to_owned());
        let is_own = serial.as_ref().is_none_or(|serial| serial == "S1");
        let want = Disk { name, serial, ..Disk::default() };
        let is_other = !is_own || want.serial.is_none() && want.name == "sd2";
        prop_assert_eq!(want.is_other_than(&before, device), is_other);

        let prior = Disk::shown(&before, device, None);
        let steps = want.steps(&before, Some(device), Some(&prior), is_added);
        prop_assert_eq!(steps.is_ok(), is_own && want.name != "sd2");
        if let Ok(steps) = steps {
            let renamed = api::BlockDevice { name: want.name, ..device.clone() };
            let after = model::run(&before, &steps);
            prop_assert_eq!(after.device(FIRST), Some(&renamed));
        }
    }

    #[test]
    fn a_destroy_takes_all_that_is_its_own_and_nothing_else(
        before in layouts(), is_own: [bool; 3], was_made: bool,
    ) {
        let device = before.device(FIRST).unwrap();
        let held = || partitions(device).into_iter().zip(is_own);
        let own: Vec<_> = held().filter(|(_, is_own)| *is_own).map(|(it, _)| it.id).collect();
        let is_in_the_way = |(partition, is_own): (&api::Partition, bool)| {
            if is_own { Holder::partition(partition).is_member() } else { was_made }
        };
        let steps = Disk::removal(device, &own, was_made);
        prop_assert_eq!(steps.is_err(), held().any(is_in_the_way));
        let Ok(steps) = steps else { return Ok(()) };
        let after = model::run(&before, &steps);
        for old in before.holders() {
            let goes = own.contains(&old.id().into()) || was_made && old.volume == Volume::Device(FIRST);
            prop_assert_eq!(after.holder(old.volume).is_none(), goes);
            prop_assert!(goes || is_untouched(&before, &after, old.volume));
        }
    }
}
