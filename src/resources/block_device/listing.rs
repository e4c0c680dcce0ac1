//! Lists the disks of machines.

use layout::storage::Layout;

use super::BlockDevice;
use crate::prelude::*;
use crate::shared::storage::listing::{self, Selection};

impl Listed<Maas> for BlockDevice {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Self::Remote)>> {
        let pick = |layout: &Layout| {
            let disks = layout.devices.iter().filter(|it| it.is_physical);
            disks.map(|it| (it.id, it.name.clone())).collect()
        };
        listing::objects::<Self>(cx, selection, |_| true, pick).await
    }

    /// Of what MAAS measures, it keeps only what tells this disk from another. The tags are for
    /// `maas_block_device_tag`.
    async fn generate(
        _: &Context,
        disk: &Self::Remote,
        config: &mut Generated<Self>,
    ) -> Result<()> {
        config.omit(Self::SIZE_GIGABYTES);
        config.omit(Self::BLOCK_SIZE);
        config.omit(Self::MODEL);
        config.omit(Self::TAGS);
        config.omit_if(Self::ID_PATH, disk.own.serial.as_ref().is_some_and(|it| !it.is_empty()));
        config.omit_if(Self::IS_BOOT_DEVICE, disk.own.is_boot != Some(true));
        Ok(())
    }
}
