//! `maas/?op=get_config`

use super::prelude::*;
use crate::transport::Request;

/// A way to erase disks. With neither, they are overwritten whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EraseMode {
    /// The disk's own secure erase is tried first.
    pub secure: bool,
    /// Otherwise only its start and its end are erased.
    pub quick: bool,
}

fn setting(name: &str) -> Request {
    Path::new("maas").get().op("get_config").query(Form::new().put("name", name))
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

    /// The name of the layout that commissioning leaves, such as `flat`.
    pub async fn default_storage_layout(&self) -> Result<String> {
        self.read(setting("default_storage_layout")).await
    }

    /// The image that a deployment gets unless it names one.
    pub async fn default_distro_series(&self) -> Result<String> {
        self.read(setting("default_distro_series")).await
    }

    async fn is_on(&self, name: &str) -> Result<bool> {
        self.read(setting(name)).await
    }
}
