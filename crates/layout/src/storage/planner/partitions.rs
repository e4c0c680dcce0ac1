//! The partitions of a disk. One cannot be resized or moved, so all after the first misfit go too.

use types::BlockDeviceId;

use super::filesystems::Change;
use super::{Planner, Result};
use crate::storage::sizes::{self, BOOT_RESERVE};
use crate::storage::{
    Conflict, Device, Object, Partition, Refusal, Size, Step, Volume, WantedDisk, WantedFilesystem,
    WantedPartition,
};

impl Planner {
    /// Removes what is in the way of the wanted partitions, and adjusts those that stay, which it
    /// counts.
    pub(super) fn keep_partitions(
        &mut self,
        want: &WantedDisk,
        id: BlockDeviceId,
    ) -> Result<usize> {
        if want.partitions.is_empty() && !self.is_whole {
            return Ok(0);
        }
        let disk = self.device(id)?.clone();
        check_is_as_recorded(want, &disk)?;
        let is_first = want.recorded.partitions.is_empty();
        let default = self.layout().default_group(&disk).filter(|_| is_first && !self.is_whole);
        let kept = match default.cloned() {
            Some(group) => {
                self.unsettled.insert(Object::Group(group.id));
                self.unsettled.extend(group.volumes.into_iter().map(Object::LogicalVolume));
                0
            }
            // The default EFI partition would pass for 1 GB, at half the size.
            None => count_fitting(want, &disk, !is_first || is_as_declared(want, &disk)),
        };

        let (staying, going) = disk.partitions.split_at(kept);
        for partition in going {
            self.evict(Volume::Partition(partition.id), Conflict::Repartitioning)?;
        }
        if !want.partitions.is_empty() {
            self.evict(Volume::Device(id), Conflict::Repartitioning)?;
            self.filesystem(Volume::Device(id), &WantedFilesystem::default().or_none())?;
        }
        for partition in going.iter().rev() {
            self.remove(Object::Partition(partition.id))?;
        }
        for (wanted, held) in want.partitions.iter().zip(staying) {
            self.settle(Object::Partition(held.id));
            let filesystem = &wanted.filesystem;
            let filesystem = if is_first { &filesystem.or_none() } else { filesystem };
            self.filesystem(Volume::Partition(held.id), filesystem)?;
            self.tags(Volume::Partition(held.id), wanted.tags.as_deref())?;
        }
        Ok(kept)
    }

    pub(super) fn add_partitions(
        &mut self,
        want: &WantedDisk,
        id: BlockDeviceId,
        kept: usize,
    ) -> Result<()> {
        for (index, wanted) in want.partitions.iter().enumerate().skip(kept) {
            let size = new_size(want, self.device(id)?, index, wanted.size)?;
            let (device, bootable) = (self.simulation.made.device_handle(id), wanted.bootable);
            let new =
                Volume::Partition(self.make(Step::AddPartition { device, size, bootable })?);
            self.filesystem(new, &wanted.filesystem)?;
            self.tags(new, wanted.tags.as_deref())?;
        }
        Ok(())
    }
}

fn check_is_as_recorded(want: &WantedDisk, disk: &Device) -> Result<()> {
    let (recorded, held) = (&want.recorded.partitions, &disk.partitions);
    let is_same = recorded.len() == held.len()
        && recorded.iter().zip(held).all(|((id, _), now)| id.is_none_or(|id| id == now.id));
    if recorded.is_empty() || is_same {
        return Ok(());
    }
    Err(Refusal::PartitionsChanged { disk: disk.name.clone() })
}

/// Whether a first declaration only describes what is on the disk.
fn is_as_declared(want: &WantedDisk, disk: &Device) -> bool {
    let is_unchanged = |(wanted, held): (&WantedPartition, &Partition)| {
        let tags = &held.contents.tags;
        let has_just = |all: &Vec<String>| {
            all.iter().all(|it| tags.contains(it)) && tags.iter().all(|it| all.contains(it))
        };
        Change::of(held.holder(), &wanted.filesystem.or_none()).is_empty()
            && wanted.tags.as_ref().is_none_or(has_just)
    };
    count_fitting(want, disk, true) == disk.partitions.len().max(want.partitions.len())
        && want.partitions.iter().zip(&disk.partitions).all(is_unchanged)
}

/// How many partitions, from the first on, can stay. `may_round` lets gigabytes be approximate.
fn count_fitting(want: &WantedDisk, disk: &Device, may_round: bool) -> usize {
    let mut free = sizes::partitionable(disk.size);
    let fits = |(index, (wanted, held)): &(usize, (&WantedPartition, &Partition))| {
        let has_size = match wanted.size {
            Size::Gigabytes(gigabytes) if may_round => {
                let recorded = want.recorded.partitions.get(*index).map(|(_, size)| *size);
                sizes::describes(gigabytes, held.size, recorded)
            }
            // MAAS's own layouts fill the disk, the reserve included.
            Size::Rest if index + 1 == want.partitions.len() => {
                held.size >= rest(want, *index, free)
            }
            Size::Rest => held.size == rest(want, *index, free),
            size => held.size == size.nominal(),
        };
        free -= held.size;
        has_size && wanted.bootable.is_none_or(|bootable| bootable == held.bootable)
    };
    want.partitions.iter().zip(&disk.partitions).enumerate().take_while(fits).count()
}

/// What the partitions after the one at `index` leave to it, of the `free` bytes from its start.
fn rest(want: &WantedDisk, index: usize, free: i64) -> i64 {
    let later = want.partitions.iter().skip(index + 1).map(|it| it.size.nominal());
    later.fold(free - BOOT_RESERVE, i64::saturating_sub)
}

/// `None` gives the last partition all that is left, if that rounds to its size.
fn new_size(want: &WantedDisk, disk: &Device, index: usize, size: Size) -> Result<Option<i64>> {
    let free = disk.unpartitioned();
    let (room, is_last) = (free - BOOT_RESERVE, index + 1 == want.partitions.len());
    let bytes = if size == Size::Rest { rest(want, index, free) } else { size.nominal() };
    if bytes == 0 && size != Size::Rest {
        Err(Refusal::EmptyPartition { index, size })
    } else if (1..=room).contains(&bytes) {
        Ok(Some(bytes))
    } else if is_last && size == Size::Gigabytes(sizes::gigabytes(room)) {
        Ok(None)
    } else {
        let (disk, disk_size, left) = (want.name.clone(), disk.size, free.max(0));
        Err(Refusal::PartitionDoesNotFit { disk, disk_size, index, size, left })
    }
}
