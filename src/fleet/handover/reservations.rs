//! The reservations that DNS names make for their addresses.
//!
//! MAAS does not free one when a name drops it, and 3.7 frees one with the name even if it was
//! reserved for its own sake. Nothing in MAAS tells the two kinds apart.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::fleet::{Fleet, Note, Result, locked};
use crate::maas::{DnsResource, DnsResourceParams};

const JOURNAL: &str = "disposal";

/// A reservation to free unless a DNS name has it.
#[derive(Serialize, Deserialize)]
struct Disposal {
    address: String,
    created: String,
}

impl Fleet {
    /// Which of the claimed addresses, which a DNS name is about to get, are reserved for their own
    /// sake. In doubt an address counts as one, since a stray reservation harms less than a lost one.
    pub async fn reserved_apart(&self, addresses: &[String]) -> Result<BTreeSet<String>> {
        let mut apart = BTreeSet::new();
        for address in addresses {
            let is_reserved = !self.client.ip_addresses().list_own(Some(address)).await?.is_empty();
            let mut made_by_name = locked(&self.shared.handovers.made_by_name);
            if !is_reserved {
                made_by_name.insert(address.clone(), true);
            } else if made_by_name.get(address) != Some(&true) {
                apart.insert(address.clone());
            }
        }
        Ok(apart)
    }

    /// Says that the address has just been reserved for its own sake.
    pub fn note_reserved_apart(&self, address: &str) {
        locked(&self.shared.handovers.made_by_name).insert(address.to_owned(), false);
    }

    /// Updates a claimed DNS name, and frees the addresses that it drops, except those reserved
    /// `apart` and those that something else uses.
    pub async fn update_dns_name(
        &self,
        name: &DnsResource,
        params: &DnsResourceParams,
        apart: &BTreeSet<String>,
    ) -> Result<DnsResource> {
        let mut disposals = Vec::new();
        for held in &name.ip_addresses {
            let stays = params.ip_addresses.as_ref().is_none_or(|kept| kept.contains(&held.ip));
            if stays || !held.is_user_reserved() || !held.interface_set.is_empty() {
                continue;
            }
            let mut made_by_name = locked(&self.shared.handovers.made_by_name);
            // The name that made the reservation knows, and tells the names that go after it.
            if made_by_name.get(&held.ip).copied().unwrap_or(!apart.contains(&held.ip)) {
                made_by_name.insert(held.ip.clone(), true);
                let (address, created) = (held.ip.clone(), held.created.clone());
                disposals.push(Disposal { address, created });
            }
        }
        let note = (!disposals.is_empty()).then(|| self.journal(JOURNAL)?.begin(disposals));
        let note = note.transpose()?;
        let updated = self.client.dns_resources().update(name.id, params).await;
        if let Some(note) = note {
            self.detached(super::RESTORE_TIME).dispose(note).await?;
        }
        Ok(updated?)
    }

    pub(super) async fn finish_disposals(&self) -> Result<()> {
        let journal = self.journal(JOURNAL)?;
        while let Some(note) = journal.resume(|_| true) {
            self.dispose(note).await?;
        }
        Ok(())
    }

    async fn dispose(&self, note: Note<Vec<Disposal>>) -> Result<()> {
        let (names, reservations) = (self.dns_names().await?, self.client.ip_addresses());
        for Disposal { address, created } in note.iter() {
            if names.iter().any(|name| name.addresses().contains(address)) {
                continue;
            }
            if reservations.list_own(Some(address)).await?.iter().any(|it| it.created == *created) {
                reservations.release(address).await?;
            }
        }
        note.finish();
        Ok(())
    }
}
