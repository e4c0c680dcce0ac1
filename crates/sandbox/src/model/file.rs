//! A file that a user keeps in MAAS.

use super::table::row;
use super::{Id, Key, User};

#[derive(Clone)]
pub struct File {
    pub id: Id,
    pub owner: User,
    pub name: String,
    /// Whoever has it may read the file, without credentials.
    pub key: String,
    pub content: Vec<u8>,
}
row!(File, "FileStorage", |file| vec![Key::Name(file.name.clone())]);
