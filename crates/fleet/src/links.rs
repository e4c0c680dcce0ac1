//! The one place where links are made and removed, so that DNS names survive both.

use crate::Dns;
use std::net::IpAddr;

use crate::{MachineGuard, Result};
use maas::{Interface, InterfaceId, Link, LinkMode, LinkParams, Linked};

impl MachineGuard {
    /// Adds a link to an interface and leaves its other links alone.
    pub async fn add_link(&self, interface_id: InterfaceId, params: &LinkParams) -> Result<Linked> {
        let link = || async {
            let (before, writer) = (self.interfaces().await?, self.interface_writer());
            Ok(writer.interfaces().beside(&before).link_subnet(interface_id, params).await?)
        };
        match params.ip_address.as_ref().and_then(|address| address.parse::<IpAddr>().ok()) {
            Some(address) => self.access.fleet.dns().hand_over(&address.to_string(), link).await,
            None => link().await,
        }
    }

    /// Removes a link, and gives the interface as it is then. One that is gone counts as removed.
    pub async fn remove_link(&self, interface_id: InterfaceId, link: &Link) -> Result<Interface> {
        let unlink = async {
            Ok(self.interface_writer().interfaces().unlink_subnet(interface_id, link.id).await?)
        };
        self.access.fleet.dns().keeping_names(&[(interface_id, link)], unlink).await
    }
}

impl Dns<'_> {
    /// Runs the `delete` of a machine or a device that has these interfaces, and so their links.
    pub async fn delete_node(
        self,
        interfaces: &[Interface],
        delete: impl Future<Output = maas::Result<()>>,
    ) -> Result<()> {
        let mut links = Vec::new();
        for interface in interfaces {
            links.extend(interface.links.iter().map(|link| (interface.id, link)));
        }
        self.keeping_names(&links, async { Ok(delete.await?) }).await
    }

    /// Runs a `write` that makes these links go, each given with its interface's id.
    async fn keeping_names<T>(
        self,
        links: &[(InterfaceId, &Link)],
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (mut addresses, mut hollow) = (Vec::new(), Vec::new());
        for (interface_id, link) in links {
            match &link.ip_address {
                Some(address) => addresses.push(address.clone()),
                None if link.mode == LinkMode::Auto => hollow.push(*interface_id),
                None => {}
            }
        }
        let _claim = self.claim_addresses(&addresses, None).await?;
        self.detach(&addresses, &hollow).await?.restore(write.await).await
    }
}
