//! The reservations that DNS names make for their addresses.
//!
//! MAAS does not free one when a name drops it, and 3.7 frees one with the name even if it was
//! reserved for its own sake. Nothing in MAAS tells the two kinds apart, so callers say which
//! are theirs.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Dns, Record, Result, Topic, Work};
use maas::{DnsResource, DnsResourceParams, IpAddress};

/// A reservation to free unless a DNS name has it.
#[derive(Clone, Serialize, Deserialize)]
struct Disposal {
    address: String,
    created: String,
}

impl Work for Vec<Disposal> {
    const KIND: &'static str = "disposal";
}

impl Dns<'_> {
    /// Updates a claimed DNS name. Of the addresses that it drops, it frees those in `frees` that
    /// nothing else uses.
    pub async fn update_name(
        self,
        name: &DnsResource,
        params: &DnsResourceParams,
        frees: &BTreeSet<String>,
    ) -> Result<DnsResource> {
        let stays = |ip| params.ip_addresses.as_ref().is_none_or(|kept| kept.contains(ip));
        let dropped =
            name.ip_addresses.iter().filter(|it| frees.contains(&it.ip) && !stays(&it.ip));
        let dropped = Vec::from_iter(dropped.cloned());
        let update = async { Ok(self.fleet.client.dns_resources().update(name.id, params).await?) };
        self.disposing(&dropped, update).await
    }

    /// Frees those of the claimed addresses that no DNS name has, and nothing else uses.
    pub async fn free_reservations(self, addresses: &[String]) -> Result<()> {
        let mut held = Vec::new();
        for address in addresses {
            held.extend(self.fleet.client.ip_addresses().list_own(Some(address)).await?);
        }
        self.disposing(&held, async { Ok(()) }).await
    }

    async fn disposing<T>(
        self,
        held: &[IpAddress],
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let disposals: Vec<Disposal> = held
            .iter()
            .filter(|it| it.is_user_reserved() && it.interface_set.is_empty())
            .map(|it| Disposal { address: it.ip.clone(), created: it.created.clone() })
            .collect();
        if disposals.is_empty() {
            return write.await;
        }
        let record = self.fleet.recovery().begin(Topic::of(()), disposals).await?;
        let outcome = write.await;
        self.fleet.detached(super::RESTORE_TIME).dns().dispose(record).await?;
        outcome
    }

    pub(super) async fn finish_disposals(self) -> Result<()> {
        while let Some(record) = self.fleet.recovery().resume(None, |_| true).await? {
            self.dispose(record).await?;
        }
        Ok(())
    }

    async fn dispose(self, record: Record<Vec<Disposal>>) -> Result<()> {
        let (names, reservations) = (self.names().await?, self.fleet.client.ip_addresses());
        for Disposal { address, created } in record.iter() {
            if names.iter().any(|name| name.addresses().contains(address)) {
                continue;
            }
            if reservations.list_own(Some(address)).await?.iter().any(|it| it.created == *created) {
                reservations.release(address).await?;
            }
        }
        record.finish().await
    }
}
