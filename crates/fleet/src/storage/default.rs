//! Gives a machine MAAS's default layout again.

use maas::BlockDeviceId;

use super::{STEPS_TIME, is_editable};
use crate::{MachineGuard, Result};

impl MachineGuard {
    /// Writes nothing unless the machine is Ready. The layout goes on the boot disk, so `moved_boot`,
    /// the boot disk before and after the caller moved it, is undone first.
    pub async fn restore_default_storage(
        &mut self,
        moved_boot: Option<(BlockDeviceId, BlockDeviceId)>,
    ) -> Result<()> {
        let Some(before) = self.find().await?.filter(|it| is_editable(it)) else { return Ok(()) };
        if self.access.fleet.cancel.is_cancelled() {
            return Err(maas::Error::Cancelled.into());
        }
        self.detach(STEPS_TIME);
        let writer = self.access.writer();
        let storage = writer.storage(&self.access.fleet.shared.key);
        if let Some((earlier, later)) = moved_boot
            && earlier != later
            && before.boot_disk.as_ref().is_some_and(|it| it.id == later)
            && before.blockdevice_set.iter().any(|it| it.id == earlier)
        {
            storage.set_boot_disk(earlier).await?;
        }
        let after = storage.restore_layout().await?;
        // A new layout has new ids, so this is MAAS ignoring the request.
        let is_kept = |old: &maas::BlockDevice| {
            let is_used = !old.partitions.is_empty() || old.filesystem.is_some();
            is_used && after.blockdevice_set.contains(old)
        };
        if before.blockdevice_set.iter().any(is_kept) {
            storage.set_layout(&self.access.fleet.maas().default_storage_layout().await?).await?;
        }
        Ok(())
    }
}
