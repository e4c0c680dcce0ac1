//! `maas/`: the site's settings, which are read and written one at a time.

use serde::de::IgnoredAny;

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
    /// A setting's value. A name that this MAAS does not have is refused.
    pub async fn setting(&self, name: &str) -> Result<serde_json::Value> {
        self.read(setting(name)).await
    }

    /// MAAS takes any text but `false` and the empty one for a true flag.
    pub async fn set_setting(&self, name: &str, value: &str, is_secret: bool) -> Result<()> {
        let form = Form::new().put("name", name).put("value", value);
        let form = if is_secret { form.hide(value) } else { form };
        let request = Path::new("maas").post(form).op("set_config");
        self.write_idempotent::<IgnoredAny>(request).await.map(drop)
    }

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
