//! The one place where links are made and removed, so that DNS names survive both.

use std::net::IpAddr;

use super::{MachineGuard, Result};
use crate::maas::{Interface, Link, LinkParams, Linked};

impl MachineGuard {
    /// Adds a link to an interface and leaves its other links alone.
    pub async fn add_link(&self, interface_id: u64, params: &LinkParams) -> Result<Linked> {
        let link = || async {
            let (before, writer) = (self.interfaces().await?, self.interface_writer());
            Ok(writer.interfaces().beside(&before).link_subnet(interface_id, params).await?)
        };
        match params.ip_address.as_ref().and_then(|address| address.parse::<IpAddr>().ok()) {
            Some(address) => self.access.fleet.hand_over(&address.to_string(), link).await,
            None => link().await,
        }
    }

    /// Removes a link, and gives the interface as it is then. One that is gone counts as removed.
    pub async fn remove_link(&self, interface_id: u64, link: &Link) -> Result<Interface> {
        let unlink = async {
            Ok(self.interface_writer().interfaces().unlink_subnet(interface_id, link.id).await?)
        };
        self.keeping_dns_names(interface_id, std::slice::from_ref(link), unlink).await
    }

    /// Runs a `write` that makes these links of an interface go, and keeps their DNS names.
    pub async fn keeping_dns_names<T>(
        &self,
        interface_id: u64,
        links: &[Link],
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let fleet = &self.access.fleet;
        let addresses = Vec::from_iter(links.iter().filter_map(|link| link.ip_address.clone()));
        let is_hollow = |link: &Link| link.mode == "auto" && link.ip_address.is_none();
        let hollow = links.iter().any(is_hollow).then_some(interface_id);
        let _claim = fleet.claim_addresses(&addresses, None).await?;
        fleet.detach(&addresses, hollow).await?.restore(write.await).await
    }
}
