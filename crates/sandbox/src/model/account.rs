//! Users, and the keys that belong to them.

use std::fmt;

use super::table::row;
use super::{Id, Key, new_uuid};

/// MAAS's API cannot edit a user, so a copy never goes stale.
#[derive(Clone, Copy, Debug, Eq)]
pub struct User {
    pub id: Id,
    pub name: &'static str,
    pub email: &'static str,
    pub is_admin: bool,
}
row!(User, "User", |user| vec![Key::Name(user.name.into())]);

/// The user of a request has the rights of their groups too, and is still the same user.
impl PartialEq for User {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl User {
    pub const SYSTEM: Self = Self { id: 1, name: "MAAS", email: "maas@localhost", is_admin: true };
    pub const ADMIN: Self =
        Self { id: 2, name: "admin", email: "admin@example.com", is_admin: true };
    pub const ORDINARY: Self =
        Self { id: 3, name: "user", email: "user@example.com", is_admin: false };

    pub fn name(self) -> &'static str {
        self.name
    }
}

#[derive(Clone)]
pub struct ApiKey {
    pub consumer: String,
    pub token: String,
    pub secret: String,
}

impl ApiKey {
    pub fn generate() -> Self {
        // A version 4 UUID comes from the operating system's random source.
        let part = |length| new_uuid().chars().filter(|c| *c != '-').take(length).collect();
        Self { consumer: part(18), token: part(18), secret: part(32) }
    }

    /// A key that the same seed gives again.
    pub fn draw(random: &mut fastrand::Rng) -> Self {
        let mut part = |length: usize| (0..length).map(|_| random.alphanumeric()).collect();
        Self { consumer: part(18), token: part(18), secret: part(32) }
    }
}

impl fmt::Display for ApiKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.consumer, self.token, self.secret)
    }
}

#[derive(Clone)]
pub struct Token {
    pub id: Id,
    pub owner: User,
    pub name: String,
    pub key: ApiKey,
}
row!(Token, "Token", |token| vec![Key::Name(token.key.consumer.clone())]);

#[derive(Clone)]
pub struct SshKey {
    pub id: Id,
    pub owner: User,
    pub key: String,
    /// Such as `gh:alice`, or empty if it was not imported.
    pub source: String,
}
row!(SshKey, "SSHKey");

#[derive(Clone)]
pub struct SslKey {
    pub id: Id,
    pub owner: User,
    pub key: String,
}
row!(SslKey, "SSLKey");
