//! Keeps DNS names when the links that hold their addresses go.

use maas::{Interface, InterfaceId, Link, LinkMode};

use crate::{Dns, Result};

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
    pub(crate) async fn keeping_names<T>(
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
