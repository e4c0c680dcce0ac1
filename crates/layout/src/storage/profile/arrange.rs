//! From a profile and a machine's disks to the planner's steps.

use std::collections::BTreeSet;

use super::boot::EFI;
use super::picks::physical;
use super::units::roughly;
use super::{Entry, Fault, Firmware, Part, Pin, Pins, Profile, named};
use crate::storage::{
    Filesystem, Layout, Member, Members, Refusal, Rejection, Scope, Step, Wanted, WantedBcache,
    WantedDisk, WantedFilesystem, WantedGroup, WantedPartition, WantedRaid, WantedVolume, plan,
};

/// A profile on one machine.
#[derive(Clone, Debug)]
pub struct Arrangement {
    pub pins: Pins,
    /// In [`Scope::Whole`].
    pub wanted: Wanted,
    pub steps: Vec<Step>,
}

impl Profile {
    /// `pins` has the disks that keys have picked before, and keep. A fault lists the machine's disks.
    pub fn arrange(
        &self,
        layout: &Layout,
        firmware: Firmware,
        pins: &Pins,
    ) -> Result<Arrangement, Fault> {
        let arranged = self.pick(layout, pins).and_then(|pins| {
            // What is in place already is not judged, so that any running host can be taken in.
            let lenient = self.attempt(layout, pins, false)?;
            if lenient.steps.is_empty() {
                return Ok(lenient);
            }
            self.check_boots(firmware)?;
            self.attempt(layout, lenient.pins, true)
        });
        arranged.map_err(|fault| Fault {
            detail: format!("{}\n\n{}", fault.detail, inventory(layout)),
            ..fault
        })
    }

    /// `layout`, with the filesystems of this profile wherever they have a place. A key without `pins`
    /// gets the order of disks in which all else is in place, such as the boot disk.
    pub fn lend_filesystems(&self, layout: &Layout, pins: &Pins) -> Layout {
        let lend = |pins: Pins| {
            let Arrangement { wanted, .. } = self.attempt(layout, pins, false).ok()?;
            let lent = layout.with_filesystems_of(&wanted, &Scope::Whole);
            Some((plan(&lent, &wanted, &Scope::Whole).ok()?.len(), lent))
        };
        let picked = self.pick(layout, pins).unwrap_or_default();
        let orders = [picked.clone()].into_iter().chain(other_orders(&picked, pins));
        let best = orders.filter_map(lend).min_by_key(|(steps, _)| *steps);
        best.map_or_else(|| layout.clone(), |(_, lent)| lent)
    }

    /// `flags_efi` gives the EFI partition the boot flag, by which the installer knows it.
    fn attempt(&self, layout: &Layout, pins: Pins, flags_efi: bool) -> Result<Arrangement, Fault> {
        let disks = self.wanted_disks(layout, &pins, flags_efi);
        let wanted = Wanted { disks, ..self.wanted_arrays(&pins) };
        let steps = plan(layout, &wanted, &Scope::Whole).map_err(|it| self.explain(&it, &pins))?;
        Ok(Arrangement { pins, wanted, steps })
    }

    fn wanted_disks(&self, layout: &Layout, pins: &Pins, flags_efi: bool) -> Vec<WantedDisk> {
        let (boot_disk, mut all) = (self.boot_disk(layout, pins), Vec::new());
        for (key, disks) in &self.disks {
            for (index, pin) in pins.get(key).into_iter().flatten().enumerate() {
                let partition = |it: &super::Partition| WantedPartition {
                    size: it.size,
                    bootable: (it.bootable)
                        .or((flags_efi && it.filesystem.mount_point == EFI).then_some(true)),
                    filesystem: wanted(&it.filesystem, index == 0),
                    tags: None,
                };
                all.push(WantedDisk {
                    id: Some(pin.id),
                    name: pin.name.clone(),
                    is_boot: boot_disk == Some(pin.id),
                    partitions: disks.partitions.iter().map(partition).collect(),
                    filesystem: wanted(&disks.filesystem, index == 0),
                    ..WantedDisk::default()
                });
            }
        }
        all
    }

    fn wanted_arrays(&self, pins: &Pins) -> Wanted {
        let (entries, mut all) = (self.entries(), Wanted::default());
        let members = |active: &BTreeSet<String>, spares: &BTreeSet<String>| {
            let mut lists = Members::new();
            for (names, is_spare) in [(active, false), (spares, true)] {
                for member in names.iter().flat_map(|name| expand(&entries, pins, name)) {
                    lists.entry(member.list(is_spare)).or_default().push(member);
                }
            }
            lists
        };
        for (name, it) in self.raids.clone() {
            let (members, filesystem) =
                (members(&it.members, &it.spares), wanted(&it.filesystem, true));
            all.raids.push(WantedRaid { id: None, name, level: it.level, members, filesystem });
        }
        for (key, it) in self.groups.clone() {
            for (name, volume) in it.volumes {
                let (group, filesystem) = (key.clone(), wanted(&volume.filesystem, true));
                all.volumes.push(WantedVolume {
                    id: None,
                    group,
                    name,
                    size: volume.size,
                    filesystem,
                });
            }
            let members = members(&it.members, &BTreeSet::new());
            all.groups.push(WantedGroup { id: None, name: key, members });
        }
        for (name, it) in self.bcaches.clone() {
            let [backing, cache] = [it.backing, it.cache]
                .map(|name| expand(&entries, pins, &name).pop().unwrap_or(Member::Named(name)));
            let filesystem = wanted(&it.filesystem, true);
            all.bcaches.push(WantedBcache { name, backing, cache, mode: it.mode, filesystem });
        }
        all
    }

    /// The planner's refusals speak of disks and of the single-disk types' arguments.
    fn explain(&self, refusal: &Refusal, pins: &Pins) -> Fault {
        let key_of = |disk: &String| {
            let has_it = |(_, all): &(_, &Vec<Pin>)| all.iter().any(|it| it.name == *disk);
            pins.iter().find(has_it).map(|(key, _)| String::clone(key)).unwrap_or_default()
        };
        let summary = refusal.summary();
        match refusal {
            Refusal::PartitionDoesNotFit { disk, disk_size, index, left, .. } => {
                let (size, left) = (roughly(*disk_size), roughly(*left));
                let detail = format!(
                    "{disk} has {size}, which is too little for its partitions. {left} are left \
                     for this one and those after it."
                );
                Part::Partition(key_of(disk), *index).fault(&summary, detail)
            }
            Refusal::VolumeDoesNotFit { group, room, .. } => {
                let detail = format!(
                    "{group} is too small for its volumes. {} are left for the first that does \
                     not fit.",
                    roughly(*room)
                );
                Part::Group(group.clone()).fault(&summary, detail).at("volumes")
            }
            Refusal::BootDiskAsMember { disk, .. }
            | Refusal::Rejected(Rejection::NeedsPartitions(disk)) => {
                let detail = format!(
                    "{disk} is the boot disk, which MAAS cannot use whole. Give it `partitions`, \
                     or set `boot = true` on a key that has some."
                );
                Part::Disks(key_of(disk)).fault("The boot disk needs partitions", detail)
            }
            Refusal::Rejected(Rejection::NameTaken(name)) => {
                let has_it = |part: &Part| matches!(part, Part::Raid(own) | Part::Bcache(own) | Part::Volume(_, own) if own == name);
                let part = self.entries().into_iter().map(|it| it.part).find(has_it);
                let detail = format!("The machine has a disk named {name}. Choose another key.");
                part.unwrap_or(Part::Everything).fault("The name is taken", detail)
            }
            _ => Part::Everything.fault(&summary, refusal.to_string()),
        }
    }
}

/// `picked`, with each other disk first in turn, for the keys that `kept` lacks.
pub fn other_orders(picked: &Pins, kept: &Pins) -> Vec<Pins> {
    let mut orders = Vec::new();
    for (key, disks) in picked.iter().filter(|(key, _)| !kept.contains_key(*key)) {
        orders.extend((1..disks.len()).map(|first| {
            let mut pins = picked.clone();
            pins.entry(key.clone()).and_modify(|disks| disks.swap(0, first));
            pins
        }));
    }
    orders
}

fn wanted(filesystem: &Filesystem, is_mounted: bool) -> WantedFilesystem {
    let Filesystem { fs_type, label, mount_point, mount_options } = filesystem.clone();
    WantedFilesystem {
        fs_type: Some(fs_type),
        label: Some(label),
        mount_point: is_mounted.then_some(mount_point),
        mount_options: is_mounted.then_some(mount_options),
    }
}

/// The devices or partitions that a member stands for.
fn expand(entries: &[Entry], pins: &Pins, name: &str) -> Vec<Member> {
    let disks = |key| pins.get(key).into_iter().flatten().map(|it| it.name.clone());
    match named(entries, name).map(|it| &it.part) {
        Some(Part::Disks(key)) => disks(key).map(Member::Named).collect(),
        Some(Part::Partition(key, index)) => {
            disks(key).map(|disk| Member::Partition { disk, index: *index }).collect()
        }
        Some(Part::Volume(group, name)) => vec![Member::Named(format!("{group}-{name}"))],
        _ => vec![Member::Named(name.to_owned())],
    }
}

fn inventory(layout: &Layout) -> String {
    let lines = physical(layout).map(|it| {
        let (name, size, model, serial) = (&it.name, roughly(it.size), &it.model, &it.serial);
        let (path, tags) = (&it.id_path, &it.contents.tags);
        format!("\n  {name}: {size}, model {model:?}, serial {serial:?}, id_path {path:?}, tags {tags:?}")
    });
    match lines.collect::<String>() {
        none if none.is_empty() => "MAAS knows no disks of the machine.".to_owned(),
        lines => format!("The machine's disks are:{lines}"),
    }
}
