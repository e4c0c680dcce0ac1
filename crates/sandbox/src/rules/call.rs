//! The request that a rule is given.

use super::error::{Error, Result};
use super::params::{Params, Upload};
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
    /// The body of a PUT, as it came.
    pub body: &'a [u8],
}

impl<'a> Call<'a> {
    /// A call that MAAS makes to itself.
    pub fn internal(world: &'a mut World, user: User, form: &'a Params) -> Self {
        static NO_QUERY: Params = Params(Vec::new());
        Self { world, user, args: &[], query: &NO_QUERY, form, uploads: &[], body: &[] }
    }

    pub fn arg(&self, index: usize) -> &'a str {
        self.args.get(index).map_or("", String::as_str)
    }

    pub fn is_admin(&self) -> bool {
        self.user.is_admin
    }

    /// Refuses with a message, as MAAS does where a whole endpoint is for admins.
    pub fn require_admin_for_endpoint(&self) -> Result<()> {
        self.require_admin("This method is reserved for admin users.")
    }

    /// Refuses with another message, as MAAS does where only admins may even read.
    pub fn require_admin_for_api(&self) -> Result<()> {
        self.require_admin("User is not allowed access to this API.")
    }

    /// Refuses with an empty body, as MAAS does where it checks the permission on one object.
    pub fn require_admin_for_object(&self) -> Result<()> {
        self.require_admin("")
    }

    fn require_admin(&self, reason: &str) -> Result<()> {
        if self.is_admin() { Ok(()) } else { Err(Error::forbidden(reason)) }
    }
}
