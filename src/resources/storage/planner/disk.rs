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
    pub gigabytes: Option<i64>,
    pub block_size: Option<i64>,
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
    pub id: Option<PartitionId>,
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
                gigabytes: sizes::gigabytes(partition.size),
                bootable: Some(partition.bootable),
                filesystem: Filesystem::shown(holder, before.map(|it| &it.filesystem)),
                tags: Some(partition.tags.clone()),
            }
        };
        let claims_boot = before.and_then(|it| it.is_boot) != Some(false);
        Self {
            name: device.name.clone(),
            gigabytes: Some(sizes::gigabytes(device.size)),
            block_size: Some(device.block_size),
            model: Some(device.model.clone()),
            serial: Some(device.serial.clone()),
            id_path: Some(device.id_path.clone()),
            is_boot: Some(claims_boot && layout.is_boot_disk(device.id)),
            tags: Some(device.tags.clone()),
            partitions: held.iter().enumerate().filter(|_| is_managed).map(part).collect(),
        }
    }

    /// Puts back each size that the state had `before` in GiB, and gives those sizes in bytes. With
    /// `known`, only these count, so that a size which has changed since is seen as drift.
    pub fn keep_gibibytes(
        &mut self,
        device: &api::BlockDevice,
        before: &Self,
        known: Option<&[i64]>,
    ) -> Vec<i64> {
        let whole = self.gigabytes.as_mut().zip(before.gigabytes).map(|it| (it, device.size));
        let shown = self.partitions.iter_mut().map(|part| &mut part.gigabytes);
        let parts = shown.zip(before.partitions.iter().map(|part| part.gigabytes));
        let parts = parts.zip(partitions(device).into_iter().map(|partition| partition.size));
        let mut kept = Vec::new();
        for ((shown, stored), bytes) in whole.into_iter().chain(parts) {
            let is_known = known.is_none_or(|known| known.contains(&bytes));
            if *shown != stored && is_known && sizes::is_gibibytes(stored, bytes) {
                *shown = stored;
                kept.push(bytes);
            }
        }
        kept
    }

    /// The steps that make `held`, which the state shows as `prior`, or else a new disk, into this.
    /// `is_added` says that the resource itself added `held` to the inventory.
    pub fn steps(
        &self,
        layout: &Layout,
        held: Option<&api::BlockDevice>,
        prior: Option<&Self>,
        is_added: bool,
    ) -> Result<Vec<Step>> {
        let blank = api::BlockDevice::default();
        let (device, id) = (held.unwrap_or(&blank), held.map(|device| device.id));
        let change = match held {
            Some(device) => self.change(layout, device, prior, is_added)?,
            None => self.addition()?,
        };
        let size = change.size.unwrap_or(device.size);
        let resizes = change.size.is_some();

        let (mut steps, kept) = (self.clear(layout, device, prior))
            .map_err(|error| error.at_first_of(["partitions"]))?;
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
            return Err(self.too_small(size, "its partitions").at_first_of(["size_gigabytes"]));
        }
        for (index, part) in self.partitions.iter().enumerate().skip(kept) {
            let size = self.size_of(index, part, free, size)?;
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

    /// Refuses unless a create would find this disk as it is described, or could add it.
    pub fn check_creatable(&self, layout: &Layout) -> Result<()> {
        match self.locate(layout)? {
            Some(device) => self.change(layout, device, None, false).map(drop),
            None => self.addition().map(drop),
        }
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
            sizes::describes(want, size, stored.get(index).map(|it| it.gigabytes))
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
                && default.is_some_and(|group| {
                    group.devices.iter().any(|it| it.partition() == Some(holder.id().into()))
                })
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
    fn size_of(&self, index: usize, part: &Part, free: i64, whole: i64) -> Result<Option<i64>> {
        let size = sizes::aligned(sizes::bytes(part.gigabytes));
        let is_last = index + 1 == self.partitions.len();
        let what = format!("partition {} of {} GB", index + 1, part.gigabytes);
        if size == 0 {
            let detail = format!("A size of 0 only describes what exists. There is no {what}.");
            Err(Diagnostic::error("Invalid size", detail).at_first_of(["partitions"]))
        } else if size <= free - BOOT_RESERVE {
            Ok(Some(size))
        } else if is_last && sizes::gigabytes(free - BOOT_RESERVE) == part.gigabytes {
            Ok(None)
        } else {
            let left = sizes::gigabytes(free.max(0));
            let error = self.too_small(whole, &format!("{what}: about {left} GB are left for it"));
            Err(error.at_first_of(["partitions"]))
        }
    }

    fn too_small(&self, bytes: i64, what: &str) -> Diagnostic {
        let detail =
            format!("{} ({} GB) has no room for {what}.", self.name, sizes::gigabytes(bytes));
        Diagnostic::error("The partitions do not fit", detail)
    }

    /// Deletes the partitions with the `own` ids, and the disk itself only if it `was_made`.
    pub fn removal(
        device: &api::BlockDevice,
        own: &[PartitionId],
        was_made: bool,
    ) -> Result<Vec<Step>> {
        let (ours, others): (Vec<_>, Vec<_>) =
            partitions(device).into_iter().partition(|it| own.contains(&it.id));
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
