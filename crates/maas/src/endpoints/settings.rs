//! `maas/?op=get_config`

use super::prelude::*;

/// A way to erase disks. With neither, they are overwritten whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EraseMode {
    /// The disk's own secure erase is tried first.
    pub secure: bool,
    /// Otherwise only its start and its end are erased.
    pub quick: bool,
}

impl Client {
    /// The way to erase that MAAS puts in place of the one in a release request. From 3.5 on it
    /// does so wherever the site erases on every release.
    pub async fn imposed_erase_mode(&self) -> Result<Option<EraseMode>> {
        if !self.is_on("enable_disk_erasing_on_release").await?
            || !self.capabilities().has(Feature::ImposedEraseMode).await?
        {
            return Ok(None);
        }
        let secure = self.is_on("disk_erase_with_secure_erase").await?;
        Ok(Some(EraseMode { secure, quick: self.is_on("disk_erase_with_quick_erase").await? }))
    }

    async fn is_on(&self, setting: &str) -> Result<bool> {
        let query = Form::new().put("name", setting);
        self.read(Path::new("maas").get().op("get_config").query(query)).await
    }
}
