//! One disk and its partitions, in [`Scope::Parts`].

use proptest::prelude::*;
use proptest::sample::select;

use super::machines::{GIGABYTES, SD1, blank, is_untouched, layouts, paths, tags};
use super::owning;
use crate::storage::sizes::{self, MIB};
use crate::storage::*;

fn text(choices: &'static [&'static str]) -> impl Strategy<Value = Option<String>> {
    prop::option::of(select(choices).prop_map(str::to_owned))
}

/// Partitions that pass validation.
fn partitions() -> impl Strategy<Value = Vec<WantedPartition>> {
    let filesystem = (text(&["", "ext4", "xfs", "swap"]), text(&["", "x"]), text(&["", "ro"]));
    let flags = [prop::option::of(any::<bool>()), prop::option::of(any::<bool>())];
    let part = (select(vec![1, 10, 11, 19]), filesystem, flags, prop::option::of(tags()));
    (prop::collection::vec(part, 0..=3), paths()).prop_map(|(drawn, paths)| {
        let mut parts = Vec::new();
        for (path, (gigabytes, filesystem, [bootable, mounted], tags)) in paths.iter().zip(drawn) {
            let (fs_type, label, options) = filesystem;
            let is_formatted = fs_type.as_ref().is_some_and(|it| !it.is_empty());
            let is_mounted = is_formatted && mounted == Some(true);
            let filesystem = WantedFilesystem {
                fs_type,
                label: label.filter(|_| is_formatted),
                mount_point: mounted.map(|_| if is_mounted { *path } else { "" }.to_owned()),
                mount_options: options.filter(|_| is_mounted),
            };
            parts.push(WantedPartition {
                size: Size::Gigabytes(gigabytes),
                bootable,
                filesystem,
                tags,
            });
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
    want: WantedDisk,
    standing: Standing,
}

fn cases() -> impl Strategy<Value = Case> {
    let standing =
        select(vec![Standing::New, Standing::Found, Standing::Imported, Standing::Added]);
    let size = prop::option::weighted(0.7, select(vec![21, 40, 40, 40, 40, 50]));
    let block_size = prop::option::of(select(vec![512, 4096, 4096, 4096]));
    let disk = (size, block_size, any::<bool>(), prop::option::of(tags()), partitions());
    (layouts(), standing, disk).prop_map(|(before, standing, disk)| {
        let (gigabytes, block_size, is_boot, tags, partitions) = disk;
        let id_path = (standing == Standing::New).then(|| "/dev/new".to_owned());
        let name = if standing == Standing::New { "new" } else { "sd1" }.to_owned();
        let want = WantedDisk {
            name,
            gigabytes,
            block_size,
            id_path,
            is_boot,
            tags,
            partitions,
            ..WantedDisk::default()
        };
        Case { before, want, standing }
    })
}

fn create(layout: &Layout, want: &WantedDisk) -> Result<Vec<Step>, Refusal> {
    plan(layout, &Wanted { disks: vec![want.clone()], ..Wanted::default() }, &owning([]))
}

/// Plans for a resource whose state shows `held` as it is.
fn update(
    layout: &Layout,
    held: &Device,
    want: &WantedDisk,
    is_added: bool,
) -> Result<Vec<Step>, Refusal> {
    let recorded = RecordedDisk {
        serial: Some(held.serial.clone()),
        id_path: Some(held.id_path.clone()),
        gigabytes: Some(sizes::gigabytes(held.size)),
        partitions: held
            .partitions
            .iter()
            .map(|it| (Some(it.id), sizes::gigabytes(it.size)))
            .collect(),
    };
    let disks = vec![WantedDisk { id: Some(held.id), recorded, ..want.clone() }];
    let scope = owning(is_added.then_some(Object::Disk(held.id)));
    plan(layout, &Wanted { disks, ..Wanted::default() }, &scope)
}

fn gigabytes(partition: &WantedPartition) -> i64 {
    sizes::gigabytes(partition.size.nominal())
}

impl Case {
    fn sd1(&self) -> &Device {
        self.before.device(SD1).unwrap()
    }

    fn held(&self) -> &[Partition] {
        if self.standing == Standing::New { &[] } else { &self.sd1().partitions }
    }

    fn has_state(&self) -> bool {
        matches!(self.standing, Standing::Imported | Standing::Added)
    }

    /// The steps, or `None` after a refusal that has its reason.
    fn steps(&self) -> Option<Vec<Step>> {
        let steps = match self.has_state() {
            true => update(&self.before, self.sd1(), &self.want, self.standing == Standing::Added),
            false => create(&self.before, &self.want),
        };
        assert!(steps.is_err() || !self.contradicts_maas(), "a measured value is not checked");
        steps.inspect_err(|refusal| assert!(self.explains(refusal), "needless: {refusal}")).ok()
    }

    fn explains(&self, refusal: &Refusal) -> bool {
        match refusal {
            Refusal::NewDiskLacksSize { .. } => {
                self.standing == Standing::New && self.want.gigabytes.is_none()
            }
            Refusal::NotAsDescribed { .. } => self.contradicts_maas(),
            Refusal::DiskTooSmall { .. } | Refusal::PartitionDoesNotFit { .. } => self.overflows(),
            Refusal::InUse { .. } => self.displaces_a_member(),
            Refusal::MountPointTaken { .. } | Refusal::MountPointKept { .. } => {
                self.wants_a_taken_mount_point()
            }
            _ => false,
        }
    }

    fn contradicts_maas(&self) -> bool {
        matches!(self.standing, Standing::Found | Standing::Imported)
            && (self.want.gigabytes.is_some_and(|size| size != GIGABYTES)
                || self.want.block_size.is_some_and(|size| size != 4096))
    }

    fn overflows(&self) -> bool {
        let size = self.want.gigabytes.unwrap_or(GIGABYTES);
        let declared: i64 = self.want.partitions.iter().map(gigabytes).sum();
        let held: i64 = self.held().iter().map(|partition| partition.size).sum();
        let is_squeezed = size < GIGABYTES && held + 16 * MIB > sizes::bytes(size);
        declared > size || is_squeezed && (declared == 0 || declared == size)
    }

    /// A member stays if it and all before it are declared just as they are, with no filesystem.
    /// A first declaration clears the whole disk of MAAS's own LVM layout.
    fn displaces_a_member(&self) -> bool {
        let (held, want) = (self.held(), &self.want.partitions);
        let is_same = |(want, now): &(&WantedPartition, &Partition)| {
            want.size.nominal() == now.size
                && want.bootable.is_none_or(|bootable| bootable == now.bootable)
        };
        let default = self.before.default_group(self.sd1()).filter(|_| !self.has_state());
        let same = want.iter().zip(held).take_while(is_same).count();
        let is_safe = |index: usize, member: Volume| match default {
            Some(group) => group.seats.contains(member),
            None => {
                index < same && want[index].filesystem.fs_type.as_ref().is_none_or(String::is_empty)
            }
        };
        let mut members =
            held.iter().map(Partition::holder).enumerate().filter(|it| it.1.is_member());
        !want.is_empty() && members.any(|(index, member)| !is_safe(index, member.volume))
    }

    /// By something on another disk, or by a partition of the state whose mount is left unmanaged.
    fn wants_a_taken_mount_point(&self) -> bool {
        let (held, want) = (self.held(), &self.want.partitions);
        let is_wanted = |holder: &Holder| {
            let at = Some(holder.mount_point()).filter(|at| at.starts_with('/'));
            at.is_some() && want.iter().any(|part| part.filesystem.mount_point.as_deref() == at)
        };
        self.before.holders().filter(is_wanted).any(|holder| {
            match held.iter().position(|it| it.holder().volume == holder.volume) {
                None => !holder.is_default_mount(),
                Some(index) => {
                    let is_unmanaged = |it: &WantedPartition| it.filesystem.mount_point.is_none();
                    self.has_state() && want.get(index).is_some_and(is_unmanaged)
                }
            }
        })
    }

    /// Whether the declared partitions stand where `volume` does.
    fn replaces(&self, volume: Volume) -> bool {
        let default = self.before.default_group(self.sd1());
        let is_on_disk = match volume {
            Volume::Partition(id) => self.sd1().partitions.iter().any(|it| it.id == id),
            Volume::Device(id) => default.is_some_and(|group| group.volumes.contains(&id)),
        };
        is_on_disk && self.standing != Standing::New && !self.want.partitions.is_empty()
    }
}

/// Whether the step removes the filesystem or the mount of `volume`.
fn clears(step: &Step, volume: Volume) -> bool {
    match *step {
        Step::DeletePartition(id) => volume == Volume::Partition(id),
        Step::DeleteVolume { id, .. } => volume == Volume::Device(id),
        Step::Unformat(it) | Step::Unmount(it) | Step::Format { volume: Handle::Held(it), .. } => {
            it == volume
        }
        _ => false,
    }
}

#[test]
fn a_reformatted_partition_keeps_its_mount_point_from_the_others() {
    let part = |fs_type: &str, at: Option<&str>| {
        let (fs_type, mount_point) = (Some(fs_type.to_owned()), at.map(str::to_owned));
        let filesystem = WantedFilesystem { fs_type, mount_point, ..Default::default() };
        WantedPartition { size: Size::Gigabytes(1), filesystem, ..Default::default() }
    };
    let disk = |partitions| WantedDisk { name: "sd1".to_owned(), partitions, ..Default::default() };
    let first = disk(vec![part("ext4", Some("/a"))]);
    let before = simulate(&blank(), &create(&blank(), &first).unwrap()).unwrap();
    let want = disk(vec![part("xfs", None), part("xfs", Some("/a"))]);
    assert_eq!(Case { before, want, standing: Standing::Imported }.steps(), None);
}

proptest! {
    #![proptest_config(super::settings())]

    #[test]
    fn maas_takes_every_step_and_a_second_plan_is_empty(case in cases()) {
        let Some(steps) = case.steps() else { return Ok(()) };
        let (after, want) = (simulate(&case.before, &steps).unwrap(), &case.want);
        let disk = want.locate(&after).unwrap().unwrap();
        prop_assert_eq!(update(&after, disk, want, false), Ok(Vec::new()));

        let block_size = if case.standing == Standing::New { 512 } else { 4096 };
        prop_assert_eq!(disk.block_size, want.block_size.unwrap_or(block_size));
        prop_assert_eq!(sizes::gigabytes(disk.size), want.gigabytes.unwrap_or(GIGABYTES));
        prop_assert!(!want.is_boot || after.boot_disk == Some(disk.id));
        prop_assert!(want.partitions.is_empty() || disk.partitions.len() == want.partitions.len());
        for (want, now) in want.partitions.iter().zip(&disk.partitions) {
            let has = |want: &Option<String>, now: &String| want.as_ref().is_none_or(|it| it == now);
            let held = now.holder().filesystem().cloned().unwrap_or_default();
            let wanted = &want.filesystem;
            let is_swap_in_use = held.fs_type == SWAP && held.mount_point == NO_MOUNT_POINT
                && wanted.mount_point.as_deref() != Some("");
            prop_assert_eq!(gigabytes(want), sizes::gigabytes(now.size));
            prop_assert!(has(&wanted.fs_type, &held.fs_type) && has(&wanted.label, &held.label));
            prop_assert!(has(&wanted.mount_point, &held.mount_point) || is_swap_in_use);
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
        let after = simulate(&case.before, &steps).unwrap();
        for old in case.before.holders() {
            let is_intact = after.holder(old.volume).is_some_and(|new| {
                match (&old.contents.filesystem, &new.contents.filesystem) {
                    (Some(then), Some(now)) => {
                        then == now || old.mount_point().is_empty() && then.fs_type == now.fs_type
                    }
                    (then, _) => then.is_none(),
                }
            });
            let own: Vec<_> = steps.iter().filter(|step| clears(step, old.volume)).cloned().collect();
            prop_assert!(is_intact || !losses(&case.before, &own, true).is_empty());
        }
    }

    #[test]
    fn no_update_gives_a_record_the_serial_or_the_name_of_another_disk(
        before in layouts(),
        name in select(&["sd1", "sd2", "free"][..]),
        serial in text(&["S1", "S2", "unknown"]),
        is_added: bool,
    ) {
        let (device, name) = (before.device(SD1).unwrap(), name.to_owned());
        let is_own = serial.as_ref().is_none_or(|serial| serial == "S1");
        let want = WantedDisk { name, serial, ..Default::default() };
        let is_other = !is_own || want.serial.is_none() && want.name == "sd2";
        prop_assert_eq!(want.is_other_than(&before, device), is_other);

        let steps = update(&before, device, &want, is_added);
        prop_assert_eq!(steps.is_ok(), is_own && want.name != "sd2");
        if let Ok(steps) = steps {
            let renamed = Device { name: want.name, ..device.clone() };
            let after = simulate(&before, &steps).unwrap();
            prop_assert_eq!(after.device(SD1), Some(&renamed));
        }
    }

    #[test]
    fn a_destroy_takes_all_that_is_its_own_and_nothing_else(
        before in layouts(), is_own: [bool; 3], was_made: bool,
    ) {
        let held = || before.device(SD1).unwrap().partitions.iter().zip(is_own);
        let own = held().filter(|(_, is_own)| *is_own).map(|(it, _)| Object::Partition(it.id));
        let own: Vec<_> = own.chain(was_made.then_some(Object::Disk(SD1))).collect();
        let is_in_the_way = |(partition, is_own): (&Partition, bool)| {
            if is_own { partition.holder().is_member() } else { was_made }
        };
        let steps = plan(&before, &Wanted::default(), &owning(own.clone()));
        prop_assert_eq!(steps.is_err(), held().any(is_in_the_way));
        let Ok(steps) = steps else { return Ok(()) };
        let after = simulate(&before, &steps).unwrap();
        for old in before.holders() {
            let goes = own.iter().any(|it| it.number() == old.volume.number());
            prop_assert_eq!(after.holder(old.volume).is_none(), goes);
            prop_assert!(goes || is_untouched(&before, &after, old.volume));
        }
    }
}
