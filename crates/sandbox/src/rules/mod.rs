//! What MAAS does with each request, traps included. A rule that fails may leave the world half
//! changed: the caller rolls it back to the last commit.

pub mod dns;
mod error;
pub mod files;
mod form;
pub mod inventory;
mod lists;
pub mod network;
pub mod node;
mod params;
pub mod seed;
pub mod settings;
pub mod storage;
mod syntax;

pub use error::{Error, Result};
pub use params::{Params, Upload};

use crate::model::{User, World};

/// One authenticated request.
pub struct Call<'a> {
    pub world: &'a mut World,
    pub user: User,
    /// The variable parts of the path.
    pub args: &'a [String],
    pub query: &'a Params,
    pub form: &'a Params,
    pub uploads: &'a [Upload],
}

impl<'a> Call<'a> {
    pub fn arg(&self, index: usize) -> &'a str {
        self.args.get(index).map_or("", String::as_str)
    }

    pub fn is_admin(&self) -> bool {
        self.user == User::Admin
    }

    /// The check on a whole endpoint, which gives a reason.
    pub fn admin_method(&self) -> Result<()> {
        self.admin_or("This method is reserved for admin users.")
    }

    /// The check on one object, which gives none.
    pub fn admin_permission(&self) -> Result<()> {
        self.admin_or("")
    }

    fn admin_or(&self, reason: &str) -> Result<()> {
        if self.is_admin() { Ok(()) } else { Err(Error::forbidden(reason)) }
    }
}

/// What most rules use.
mod prelude {
    pub use std::net::IpAddr;

    pub use super::error::*;
    pub use super::form::*;
    pub use super::lists::*;
    pub use super::syntax::*;
    pub use super::{Call, Params};
    pub use crate::model::*;
}
