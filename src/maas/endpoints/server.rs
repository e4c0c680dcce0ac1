//! `version/` and `users/?op=whoami`

use super::prelude::*;
use crate::maas::transport::Request;

reply! {
    pub struct User {
        @key pub username: String,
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
        @key pub version: String,
    }
}

impl Client {
    /// Needs no credentials, so it does not test the key.
    pub async fn version(&self) -> Result<Version> {
        self.read(Path::new("version").get()).await
    }
}
