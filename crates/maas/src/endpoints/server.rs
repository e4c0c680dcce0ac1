//! `version/`, `maas/?op=get_config` and `users/?op=whoami`

use super::prelude::*;
use crate::transport::Request;

reply! {
    pub struct User {
        pub username: String,
        pub is_superuser: bool,
    }
}

impl User {
    pub(crate) fn whoami() -> Request {
        Path::new("users").get().op("whoami")
    }
}

impl Endpoint<'_, User> {
    /// The user that the key belongs to.
    pub async fn whoami(self) -> Result<User> {
        self.client.read(User::whoami()).await
    }
}

reply! {
    /// Such as `3.7.3` or `3.5.0~rc1`.
    pub struct Version {
        pub version: String,
    }
}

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
        if !self.is_on("enable_disk_erasing_on_release").await? || !self.is_at_least((3, 5)).await?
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

    /// Whether MAAS has this major and minor version, or a later one.
    pub async fn is_at_least(&self, wanted: (u32, u32)) -> Result<bool> {
        let Version { version } = self.read(Path::new("version").get()).await?;
        let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        let mut next = || numbers.next().and_then(Result::ok).unwrap_or(0);
        Ok((next(), next()) >= wanted)
    }
}
