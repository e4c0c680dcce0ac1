//! `version/` and `users/?op=whoami`

use super::prelude::*;
use crate::maas::transport::Request;

reply! {
    pub struct User {
        pub username: String,
        pub is_superuser: bool,
    }
}

impl User {
    pub(in crate::maas) fn whoami() -> Request {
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

impl Client {
    /// Whether MAAS has this major and minor version, or a later one.
    pub async fn is_at_least(&self, wanted: (u32, u32)) -> Result<bool> {
        let Version { version } = self.read(Path::new("version").get()).await?;
        let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse);
        let mut next = || numbers.next().and_then(Result::ok).unwrap_or(0);
        Ok((next(), next()) >= wanted)
    }
}
