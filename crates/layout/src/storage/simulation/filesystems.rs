//! Formatting, mounting and tagging.

use super::{Rejection, Result, Simulation, ensure, found};
use crate::storage::{Filesystem, Holder, NO_MOUNT_POINT, SWAP, Volume};

impl Simulation {
    /// Replaces any filesystem, mounted or not.
    pub(super) fn format(&mut self, volume: Volume, fs_type: &str, label: &str) -> Result<()> {
        let holder = self.holder(volume)?;
        ensure(!holder.is_member(), Rejection::IsMember, holder.name)?;
        if let Volume::Device(id) = volume {
            let is_whole = found(self.layout.device(id))?.partitions.is_empty();
            let may_format = is_whole && self.layout.boot_disk != Some(id);
            ensure(may_format, Rejection::NeedsPartitions, holder.name)?;
        }
        let new = Filesystem { fs_type: fs_type.into(), label: label.into(), ..Default::default() };
        self.contents_mut(volume)?.filesystem = Some(new);
        Ok(())
    }

    pub(super) fn unformat(&mut self, volume: Volume) -> Result<()> {
        let holder = self.formatted(volume)?;
        ensure(holder.mount_point().is_empty(), Rejection::Mounted, holder.name)?;
        self.contents_mut(volume)?.filesystem = None;
        Ok(())
    }

    pub(super) fn mount(&mut self, volume: Volume, at: &str, options: &str) -> Result<()> {
        if self.formatted(volume)?.filesystem().is_some_and(|it| it.fs_type == SWAP) {
            return self.set_mount(volume, NO_MOUNT_POINT, options);
        }
        let is_free = self.layout.holders().all(|it| it.volume == volume || it.mount_point() != at);
        ensure(is_free && at.starts_with('/'), Rejection::BadMountPoint, at)?;
        self.set_mount(volume, at, options)
    }

    pub(super) fn unmount(&mut self, volume: Volume) -> Result<()> {
        let holder = self.formatted(volume)?;
        ensure(!holder.mount_point().is_empty(), Rejection::NotMounted, holder.name)?;
        self.set_mount(volume, "", "")
    }

    pub(super) fn tag(&mut self, volume: Volume, tag: &str, is_present: bool) -> Result<()> {
        let tags = &mut self.contents_mut(volume)?.tags;
        tags.retain(|own| own != tag);
        tags.extend(is_present.then(|| tag.to_owned()));
        Ok(())
    }

    fn formatted(&self, volume: Volume) -> Result<Holder<'_>> {
        let holder = self.holder(volume)?;
        ensure(!holder.is_member(), Rejection::IsMember, holder.name)?;
        ensure(!holder.is_empty(), Rejection::NotFormatted, holder.name)?;
        Ok(holder)
    }

    fn set_mount(&mut self, volume: Volume, at: &str, options: &str) -> Result<()> {
        let filesystem = found(self.contents_mut(volume)?.filesystem.as_mut())?;
        (filesystem.mount_point, filesystem.mount_options) = (at.into(), options.into());
        Ok(())
    }
}
