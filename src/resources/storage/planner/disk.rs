//! A disk and its partitions.

use super::filesystem::Filesystem;
use super::tags;
use crate::prelude::api::Volume;
use crate::prelude::*;
use crate::resources::storage::layout::{Holder, Layout, partitions};
use crate::resources::storage::sizes::{self, MIB};
use crate::resources::storage::steps::{Step, Target};

/// What every partition table takes, and how much more the machine's boot method may take.
const TABLE: i64 = 5 * MIB;
const BOOT_RESERVE: i64 = 8 * MIB;

/// A disk as it is declared, or as the state shows it.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    pub name: String,
    pub gigabytes: i64,
    pub block_size: i64,
    pub model: Option<String>,
    pub serial: Option<String>,
    pub id_path: Option<String>,
    pub is_boot: Option<bool>,
    pub tags: Option<Vec<String>>,
    /// None at all leaves them unmanaged.
    pub partitions: Vec<Part>,
}

#[derive(Clone, Debug, Default)]
pub struct Part {
    pub id: Option<u64>,
    pub path: Option<String>,
    pub gigabytes: i64,
    pub bootable: Option<bool>,
    pub filesystem: Filesystem,
    pub tags: Option<Vec<String>>,
}

impl Disk {
    /// `device` for the state, given what the state or the configuration said before.
    pub fn shown(layout: &Layout, device: &api::BlockDevice, before: Option<&Self>) -> Self {
        let held = partitions(device);
        // After a recommissioning the disk has other partitions, which nobody has declared yet.
        let is_held = |part: &Part| part.id.is_none_or(|id| held.iter().any(|it| it.id == id));
        let is_managed = before.is_none_or(|before| before.partitions.iter().any(is_held));
        let part = |(index, partition): (usize, &&api::Partition)| {
            let before = before.and_then(|before| before.partitions.get(index));
            let holder = Some(Holder::partition(partition));
            Part {
                id: Some(partition.id),
                path: Some(partition.path.clone()),
                gigabytes: sizes::shown(partition.size, before.map(|it| it.gigabytes)),
                bootable: Some(partition.bootable),
                filesystem: Filesystem::shown(holder, before.map(|it| &it.filesystem)),
                tags: Some(partition.tags.clone()),
            }
        };
        let claims_boot = before.and_then(|it| it.is_boot) != Some(false);
        Self {
            name: device.name.clone(),
            gigabytes: sizes::shown(device.size, before.map(|it| it.gigabytes)),
            block_size: device.block_size,
            model: Some(device.model.clone()),
            serial: Some(device.serial.clone()),
            id_path: Some(device.id_path.clone()),
            is_boot: Some(claims_boot && layout.is_boot_disk(device.id)),
            tags: Some(device.tags.clone()),
            partitions: held.iter().enumerate().filter(|_| is_managed).map(part).collect(),
        }
    }

    /// The disk with this name, else the one with this serial number or path.
    pub fn locate<'a>(&self, layout: &'a Layout) -> Result<Option<&'a api::BlockDevice>> {
        let is = |wanted: &Option<String>, held: &str| {
            !held.is_empty() && wanted.as_deref() == Some(held)
        };
        let is_it = |one: &&api::BlockDevice| {
            is(&self.id_path, &one.id_path)
                || is(&self.serial, &one.serial) && is(&self.model, &one.model)
        };
        let all = &layout.machine.blockdevice_set;
        match (all.iter().find(|one| one.name == self.name), all.iter().find(is_it)) {
            (Some(named), Some(other)) if !is_it(&named) => {
                let detail = format!(
                    "MAAS has this serial number or `id_path` on {}, and {} is another disk. \
                     Correct the one or the other.",
                    other.name, named.name
                );
                Err(Diagnostic::error("This describes two disks", detail).suspecting(["name"]))
            }
            (named, other) => Ok(named.or(other)),
        }
    }

    /// The steps that make `held`, which the state shows as `prior`, or else a new disk, into this.
    pub fn steps(
        &self,
        layout: &Layout,
        held: Option<&api::BlockDevice>,
        prior: Option<&Self>,
    ) -> Result<Vec<Step>> {
        let blank = api::BlockDevice::default();
        let (device, id) = (held.unwrap_or(&blank), held.map(|device| device.id));
        let change = self.change(device, prior, held.is_none())?;
        let size = change.size.unwrap_or(device.size);
        let resizes = change.size.is_some();

        let (mut steps, kept) = (self.clear(layout, device, prior))
            .map_err(|error| error.suspecting(["partitions"]))?;
        match id {
            None => steps.push(Step::CreateDisk(change)),
            Some(id) if change != Default::default() => steps.push(Step::UpdateDevice(id, change)),
            Some(_) => {}
        }
        let target = id.map_or(Target::New, |id| Target::Held(Volume::Device(id)));
        steps.extend(tags(target, &device.tags, self.tags.as_deref()));
        if self.is_boot == Some(true) && !id.is_some_and(|id| layout.is_boot_disk(id)) {
            steps.push(Step::SetBootDisk(id));
        }

        let used: i64 = partitions(device).iter().take(kept).map(|it| it.size).sum();
        let mut free = sizes::aligned(size - TABLE) - used;
        if resizes && used > 0 && free < 0 {
            return Err(self.too_small("its partitions").suspecting(["size_gigabytes"]));
        }
        for (index, part) in self.partitions.iter().enumerate().skip(kept) {
            let size = self.size_of(index, part, free)?;
            free -= size.unwrap_or(free);
            steps.push(Step::AddPartition(
                id,
                api::PartitionParams { size, bootable: part.bootable },
            ));
            steps.extend(part.filesystem.steps(None)?);
            steps.extend(tags(Target::New, &[], part.tags.as_deref()));
        }
        Ok(steps)
    }

    fn change(
        &self,
        device: &api::BlockDevice,
        prior: Option<&Self>,
        is_new: bool,
    ) -> Result<api::BlockDeviceParams> {
        let differing = |wanted: &Option<String>, held| wanted.clone().filter(|it| it != held);
        let shown = sizes::shown(device.size, Some(prior.unwrap_or(self).gigabytes));
        let change = api::BlockDeviceParams {
            name: differing(&Some(self.name.clone()), &device.name),
            size: (shown != self.gigabytes).then(|| sizes::bytes(self.gigabytes)),
            block_size: Some(self.block_size).filter(|size| *size != device.block_size),
            model: differing(&self.model, &device.model),
            serial: differing(&self.serial, &device.serial),
            id_path: differing(&self.id_path, &device.id_path),
        };
        if is_new && change.id_path.is_none() && (change.model.is_none() || change.serial.is_none())
        {
            let detail = format!(
                "The machine has no block device {:?}. Check the name, or give `id_path`, or \
                 `model` and `serial`, to add a disk that MAAS has not seen.",
                self.name
            );
            return Err(Diagnostic::error("Unknown disk", detail).suspecting(["name"]));
        }
        Ok(change)
    }

    /// Removes what is in the way of the declared partitions, and adjusts those that stay, which
    /// it counts. A partition cannot be resized or moved, so all after the first misfit go too.
    fn clear(
        &self,
        layout: &Layout,
        device: &api::BlockDevice,
        prior: Option<&Self>,
    ) -> Result<(Vec<Step>, usize)> {
        let held = partitions(device);
        if self.partitions.is_empty() {
            return Ok((Vec::new(), held.len()));
        }
        let stored = prior.map_or(&[][..], |prior| &prior.partitions);
        let is_first = stored.is_empty();
        let is_stale = stored.len() != held.len()
            || stored.iter().zip(&held).any(|(old, now)| old.id.is_some_and(|id| id != now.id));
        if !is_first && is_stale {
            let detail = format!("{} was partitioned after the plan. Plan again.", device.name);
            return Err(Diagnostic::error("The partitions have changed", detail));
        }
        let default = layout.default_group(device).filter(|_| is_first);
        let fitting = |has_size: &dyn Fn(usize, i64, i64) -> bool| {
            let pairs = self.partitions.iter().zip(&held).enumerate();
            let fits = |(index, (want, now)): &(usize, (&Part, &&api::Partition))| {
                has_size(*index, want.gigabytes, now.size)
                    && want.bootable.is_none_or(|bootable| bootable == now.bootable)
            };
            pairs.take_while(fits).count()
        };
        let mut kept = fitting(&|index, want, size| {
            sizes::shown(size, stored.get(index).map(|it| it.gigabytes)) == want
        });
        let is_as_declared = kept == held.len().max(self.partitions.len())
            && self.adjust(&held, is_first).is_ok_and(|steps| steps.is_empty());
        if default.is_some() {
            kept = 0;
        } else if is_first && !is_as_declared {
            // The default EFI partition would pass for 1 GB, at half the size.
            kept = fitting(&|_, want, size| sizes::aligned(sizes::bytes(want)) == size);
        }

        let (staying, going) = held.split_at(kept);
        let mut steps = Filesystem::default().or_cleared().steps(Some(Holder::device(device)))?;
        let members = going.iter().map(|it| Holder::partition(it)).chain([Holder::device(device)]);
        let is_default = |holder: &Holder| {
            holder.is_partition()
                && default.is_some_and(|group| group.devices.iter().any(|it| it.id == holder.id()))
        };
        if let Some(member) = members.filter(Holder::is_member).find(|it| !is_default(it)) {
            return Err(member.in_use(
                "The declared partitions need its place, so what uses it must be destroyed or \
                 replaced first.",
            ));
        }
        if let Some(group) = default {
            let volumes = group.logical_volumes.iter();
            steps.extend(volumes.map(|it| Step::DeleteVolume { group_id: group.id, id: it.id }));
            steps.push(Step::DeleteGroup(group.id));
        }
        let device_id = device.id;
        steps.extend(going.iter().rev().map(|it| Step::DeletePartition { device_id, id: it.id }));
        steps.extend(self.adjust(staying, is_first)?);
        Ok((steps, kept))
    }

    fn adjust(&self, held: &[&api::Partition], is_first: bool) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (want, now) in self.partitions.iter().zip(held) {
            let holder = Holder::partition(now);
            let filesystem =
                if is_first { want.filesystem.or_cleared() } else { want.filesystem.clone() };
            steps.extend(filesystem.steps(Some(holder))?);
            steps.extend(tags(Target::Held(holder.volume), &now.tags, want.tags.as_deref()));
        }
        Ok(steps)
    }

    /// `None` gives the last partition the rest of the disk, if that rounds to its size.
    fn size_of(&self, index: usize, part: &Part, free: i64) -> Result<Option<i64>> {
        let size = sizes::aligned(sizes::bytes(part.gigabytes));
        let is_last = index + 1 == self.partitions.len();
        let what = format!("partition {} of {} GB", index + 1, part.gigabytes);
        if size == 0 {
            let detail = format!("A size of 0 only describes what exists. There is no {what}.");
            Err(Diagnostic::error("Invalid size", detail).suspecting(["partitions"]))
        } else if size <= free - BOOT_RESERVE {
            Ok(Some(size))
        } else if is_last && sizes::gigabytes(free - BOOT_RESERVE) == part.gigabytes {
            Ok(None)
        } else {
            let left = sizes::gigabytes(free.max(0));
            let error = self.too_small(&format!("{what}: about {left} GB are left for it"));
            Err(error.suspecting(["partitions"]))
        }
    }

    fn too_small(&self, what: &str) -> Diagnostic {
        let detail = format!("{} ({} GB) has no room for {what}.", self.name, self.gigabytes);
        Diagnostic::error("The partitions do not fit", detail)
    }

    /// Deletes the partitions that the state shows, and the disk itself only if it `was_made`.
    pub fn removal(&self, device: &api::BlockDevice, was_made: bool) -> Result<Vec<Step>> {
        let is_ours = |id: u64| self.partitions.iter().any(|it| it.id.is_none_or(|own| own == id));
        let (ours, others): (Vec<_>, Vec<_>) =
            partitions(device).into_iter().partition(|it| is_ours(it.id));
        let holders = |all: &[&'_ api::Partition], is_in_use: fn(&Holder) -> bool| {
            let mut holders = all.iter().map(|it| Holder::partition(it));
            holders.find(is_in_use).map(|holder| holder.in_use(super::REMOVE_IT_FIRST))
        };
        let whole = Some(Holder::device(device)).filter(|it| it.filesystem.is_some());
        let foreign =
            holders(&others, |_| true).or(whole.map(|it| it.in_use(super::REMOVE_IT_FIRST)));
        if let Some(error) = holders(&ours, |it| it.is_member()).or(foreign.filter(|_| was_made)) {
            return Err(error);
        }
        if was_made {
            return Ok(vec![Step::DeleteDisk(device.id)]);
        }
        let device_id = device.id;
        Ok(ours.iter().rev().map(|it| Step::DeletePartition { device_id, id: it.id }).collect())
    }
}
