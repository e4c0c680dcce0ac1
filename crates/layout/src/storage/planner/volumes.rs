//! The logical volumes of a group.

use types::{BlockDeviceId, VolumeGroupId};

use super::{Planner, Result};
use crate::storage::{
    Device, DeviceFields, Group, Object, Refusal, Size, Step, Volume, WantedVolume, sizes,
};

/// A wanted volume, the one that it already is, and its size to be.
struct Allotment<'a> {
    want: &'a WantedVolume,
    held: Option<Device>,
    size: i64,
}

impl Allotment<'_> {
    fn shrinks(&self) -> bool {
        self.held.as_ref().is_some_and(|held| self.size < held.size)
    }
}

impl Planner {
    /// For a volume whose group is not wanted itself.
    pub(super) fn volume_in_held_group(&mut self, want: &WantedVolume) -> Result<()> {
        let group = match want.id {
            _ if self.is_whole => None,
            Some(id) => Some(self.layout().group_with(id).ok_or(Refusal::Gone)?),
            None => self.layout().find_group(&want.group)?,
        };
        let group = group.ok_or_else(|| Refusal::UnknownGroup { group: want.group.clone() })?;
        self.volumes(group.id, &[want], None)
    }

    /// `update` is the step that changes the group itself, with the size that it leaves. A group
    /// must always have room for its volumes, so that step comes after those that free room.
    pub(super) fn volumes(
        &mut self,
        id: VolumeGroupId,
        wanted: &[&WantedVolume],
        update: Option<(Step, i64)>,
    ) -> Result<()> {
        let group = self.layout().group(id).ok_or(Refusal::Gone)?.clone();
        let mut room = update.as_ref().map_or(group.size, |(_, size)| *size);
        let sized =
            |it: &&WantedVolume| WantedVolume { size: it.size.within(room), ..(*it).clone() };
        let wanted: Vec<_> = wanted.iter().map(sized).collect();
        let mut allotments: Vec<_> =
            wanted.iter().map(|want| self.counterpart(&group, want)).collect();
        for volume in group.volumes.iter().copied() {
            if allotments.iter().any(|it| it.held.as_ref().is_some_and(|held| held.id == volume)) {
                self.settle(Object::LogicalVolume(volume));
            } else if self.unsettled.contains(&Object::LogicalVolume(volume)) {
                self.remove(Object::LogicalVolume(volume))?;
            } else {
                room -= self.device(volume)?.size;
            }
        }
        share(&group, room, &mut allotments)?;

        let (shrinking, others): (Vec<_>, Vec<_>) = allotments.iter().partition(|it| it.shrinks());
        shrinking.into_iter().try_for_each(|it| self.volume(&group, it))?;
        update.map_or(Ok(()), |(step, _)| self.take(step))?;
        others.into_iter().try_for_each(|it| self.volume(&group, it))
    }

    /// The size is 0 unless the volume exists and can keep its own.
    fn counterpart<'a>(&self, group: &Group, want: &'a WantedVolume) -> Allotment<'a> {
        let held = match want.id {
            Some(id) => self.layout().volumes_in(group).find(|it| it.id == id),
            None => self.layout().volume_named(group, &want.name),
        };
        let size = held.map(|it| it.size).filter(|size| match want.size {
            Size::Gigabytes(gigabytes) => sizes::gigabytes(*size) == gigabytes,
            exact => exact.nominal() == *size,
        });
        Allotment { want, held: held.cloned(), size: size.unwrap_or(0) }
    }

    /// `group` is as it was before any step.
    fn volume(&mut self, group: &Group, allotment: &Allotment) -> Result<()> {
        let Allotment { want, held, size } = allotment;
        let (name, size) = (want.name.clone(), *size);
        self.free_name(&name, held.as_ref().map(|held| held.id))?;
        let id: BlockDeviceId = if let Some(held) = held {
            self.prepare_device(held.id, size)?;
            let size = Some(size).filter(|size| *size != held.size);
            if size.is_some() || group.short_name(&held.name) != name {
                let fields = DeviceFields { name: Some(name), size, ..DeviceFields::default() };
                self.take(Step::UpdateDevice(held.id, fields))?;
            }
            held.id
        } else {
            let group = self.simulation.made.group_handle(group.id);
            self.make(Step::CreateVolume { group, name, size })?
        };
        self.filesystem(Volume::Device(id), &want.filesystem)
    }
}

/// Gives a size, out of `room`, to each volume that has none yet.
fn share(group: &Group, mut room: i64, allotments: &mut [Allotment]) -> Result<()> {
    room -= allotments.iter().map(|it| it.size).sum::<i64>();
    let mut open: Vec<_> = allotments.iter_mut().filter(|it| it.size == 0).collect();
    open.sort_by_key(|it| it.want.size == Size::Rest);
    for allotment in open {
        let size = allotment.want.size;
        let bytes = if size == Size::Rest { room } else { size.nominal().min(room) };
        let is_enough = match size {
            Size::Gigabytes(gigabytes) => sizes::gigabytes(bytes) == gigabytes,
            Size::Bytes(_) | Size::Share(_) | Size::Rest => bytes >= size.nominal(),
        };
        if bytes <= 0 || !is_enough {
            return Err(Refusal::VolumeDoesNotFit { group: group.name.clone(), room, size });
        }
        allotment.size = bytes;
        room -= bytes;
    }
    Ok(())
}
