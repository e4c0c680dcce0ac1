//! Disks: which one each declaration means, its own fields, and the boot disk.

use types::BlockDeviceId;

use super::{Planner, Result};
use crate::storage::{Device, DeviceFields, Object, Refusal, Step, Volume, WantedDisk, sizes};

impl Planner {
    pub(super) fn disks(&mut self, wanted: &[WantedDisk]) -> Result<()> {
        let mut booting = wanted.iter().filter(|it| it.is_boot).map(|it| it.name.clone());
        if let Some((first, second)) = booting.next().zip(booting.next()) {
            return Err(Refusal::TwoBootDisks { first, second });
        }
        let mut disks: Vec<WantedDisk> = Vec::new();
        for want in wanted {
            let held = self.locate(want)?;
            if let Some(held) = held.filter(|held| disks.iter().any(|it| it.id == Some(held.id))) {
                return Err(Refusal::RepeatedDisk { disk: held.name.clone() });
            }
            let (id, is_renamed) =
                (held.map(|it| it.id), held.is_some_and(|it| it.name != want.name));
            self.to_rename.extend(id.filter(|_| self.is_whole && is_renamed));
            disks.push(WantedDisk { id, ..want.clone() });
        }
        if self.is_whole {
            let is_unnamed = |disk: &&Device| disks.iter().all(|it| it.id != Some(disk.id));
            let physical = self.layout().devices.iter().filter(|it| it.is_physical);
            let blank: Vec<_> = physical.filter(is_unnamed).map(WantedDisk::as_is).collect();
            disks.extend(blank);
        }
        // The boot disk cannot be formatted whole, so the role moves before any disk is.
        disks.sort_by_key(|disk| !disk.is_boot);
        disks.iter().try_for_each(|disk| self.disk(disk))
    }

    fn locate(&self, want: &WantedDisk) -> Result<Option<&Device>> {
        let found = match (want.id, want.marked(self.layout()).as_slice()) {
            (Some(id), _) => Some(self.device(id)?),
            // Whichever disk has the name now may be about to get another.
            (None, [only]) if self.is_whole => Some(*only),
            (None, _) => want.locate(self.layout())?,
        };
        Ok(found.filter(|device| device.is_physical || !self.is_whole))
    }

    /// `want` has an id unless the disk is new.
    fn disk(&mut self, want: &WantedDisk) -> Result<()> {
        let size = match want.id {
            Some(id) => self.device(id)?.size,
            None => sizes::bytes(want.gigabytes.unwrap_or(0)),
        };
        let mut want = want.clone();
        want.partitions.iter_mut().for_each(|it| it.size = it.size.within(sizes::shareable(size)));
        let want = &want;
        self.free_name(&want.name, want.id)?;
        let (id, kept) = match want.id {
            Some(id) => (id, self.update_disk(want, id)?),
            None => (self.make(Step::CreateDisk(want.addition()?))?, 0),
        };
        self.tags(Volume::Device(id), want.tags.as_deref())?;
        if want.is_boot && (want.id.is_none() || self.layout().boot_disk != Some(id)) {
            self.take(Step::SetBootDisk(self.simulation.made.device_handle(id)))?;
        }
        self.add_partitions(want, id, kept)?;
        self.filesystem(Volume::Device(id), &want.filesystem)
    }

    /// Gives the number of wanted partitions that the disk has already.
    fn update_disk(&mut self, want: &WantedDisk, id: BlockDeviceId) -> Result<usize> {
        let is_added = self.unsettled.remove(&Object::Disk(id));
        self.to_rename.remove(&id);
        let fields = want.change(self.layout(), self.device(id)?, is_added)?;
        let kept = self.keep_partitions(want, id)?;
        let resizes = fields.size.is_some();
        if fields != DeviceFields::default() {
            self.take(Step::UpdateDevice(id, fields))?;
        }
        let disk = self.device(id)?;
        if resizes && !disk.partitions.is_empty() && disk.unpartitioned() < 0 {
            return Err(Refusal::DiskTooSmall { disk: want.name.clone(), size: disk.size });
        }
        Ok(kept)
    }
}
