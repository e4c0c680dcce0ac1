//! The one place where links are made and removed.

use super::{MachineGuard, Result};
use crate::maas::{Interface, Link, LinkParams, Linked};

impl MachineGuard {
    /// Adds a link to an interface and leaves its other links alone.
    pub async fn add_link(&self, interface_id: u64, params: &LinkParams) -> Result<Linked> {
        Ok(self.interface_writer().interfaces().link_subnet(interface_id, params).await?)
    }

    /// Removes a link, and gives the interface as it is then. One that is gone counts as removed.
    pub async fn remove_link(&self, interface_id: u64, link: &Link) -> Result<Interface> {
        Ok(self.interface_writer().interfaces().unlink_subnet(interface_id, link.id).await?)
    }
}
