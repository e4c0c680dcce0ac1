//! `users/`

use super::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct User {
    pub username: String,
    pub is_superuser: bool,
}
