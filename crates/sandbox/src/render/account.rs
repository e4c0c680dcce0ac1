//! Users and their keys.

use serde_json::Value;

use super::{Render, uri};
use crate::model::*;

impl Render for User {
    fn render(&self, _: &World) -> Value {
        object! {
            "username": self.name,
            "email": self.email,
            "is_superuser": self.is_admin,
            "is_local": true,
            "resource_uri": uri("users", self.name),
        }
    }
}

impl Render for SshKey {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "key": &*self.key,
            "keysource": &*self.source,
            "resource_uri": uri("account/prefs/sshkeys", self.id),
        }
    }
}

impl Render for SslKey {
    fn render(&self, _: &World) -> Value {
        object! {"id": self.id, "key": &*self.key, "resource_uri": uri("account/prefs/sslkeys", self.id)}
    }
}
