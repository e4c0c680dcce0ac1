//! Lets DNS names and a link share an address, in either order.
//!
//! A name reserves each address that nothing else holds, and MAAS then refuses to link it. When an
//! address goes, MAAS deletes each name that has no other, with all its records. So the address is
//! taken out of its names, changes hands, and is put back. A record remembers the names meanwhile.

mod claims;
mod domains;
mod links;
mod next_address;
mod publish;
mod reservations;
mod wanted;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use claims::Claim;
use claims::{Claims, Subject, Use};
pub use domains::Domains;
pub use wanted::{AddressFamily, WantedAddresses};

use crate::reads::batch::Batcher;
use crate::{Error, Fleet, Life, Record, Result, Topic, Work};
use maas::{DnsResource, DnsResourceId, DnsResourceParams, InterfaceId};

/// For putting addresses back, which goes on after a timeout or an interruption.
const RESTORE_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct State {
    claims: Claims,
    lists: Batcher<(), Arc<[DnsResource]>>,
    wanted: wanted::ByName,
    reloads: publish::Reloads,
    last_reserved: next_address::Last,
    /// Held from a look at which domain is the default until the write that depends on it.
    default_domain_turn: tokio::sync::Mutex<()>,
}

/// A DNS name, and the addresses that it is to get back.
#[derive(Clone, Serialize, Deserialize)]
struct DetachedAddresses {
    id: DnsResourceId,
    fqdn: String,
    addresses: Vec<String>,
}

impl Work for Vec<DetachedAddresses> {
    const KIND: &'static str = "handover";
}

/// Addresses that are out of their DNS names until [`restore`](Self::restore).
#[must_use]
pub struct Detached {
    fleet: Fleet,
    entries: Option<Record<Vec<DetachedAddresses>>>,
    _names: Claim,
}

/// Keeps DNS names whole while their addresses change hands.
#[derive(Clone, Copy)]
pub struct Dns<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Dns<'_> {
    /// Waits for this process's other work on these addresses, and on the DNS name if one is given.
    pub async fn claim_addresses(self, addresses: &[String], fqdn: Option<&str>) -> Result<Claim> {
        let addresses = addresses.iter().cloned().map(Subject::Address);
        let name = fqdn.map(|fqdn| Subject::Name(fqdn.to_ascii_lowercase()));
        self.claim(addresses.chain(name).collect(), Use::Sole).await
    }

    /// Every DNS name, from a read that begins after this call. MAAS cannot filter them by address.
    pub async fn names(self) -> Result<Arc<[DnsResource]>> {
        let fetch = |_| async {
            let listed = self.fleet.batch_client().dns_resources().list().await;
            listed.into_iter().map(|names| ((), names.into())).collect()
        };
        match self.fleet.wait(|| "MAAS".into(), self.fleet.shared.dns.lists.join((), fetch)).await?
        {
            Some(names) => Ok(names),
            None => Ok(self.fleet.client.dns_resources().list().await?.into()),
        }
    }

    /// Like [`names`](Self::names), but a refresh reads them once.
    pub async fn names_for_view(self) -> Result<Arc<[DnsResource]>> {
        match self.fleet.prefetch().only_refreshes() {
            true => self.fleet.lists().all().await,
            false => self.names().await,
        }
    }

    /// Takes claimed addresses out of every DNS name that has them.
    ///
    /// A release empties an AUTO link's address but leaves it in its names, which would still go
    /// with the link. Those of `interfaces` are dropped for good.
    pub async fn detach(
        self,
        addresses: &[String],
        interfaces: &[InterfaceId],
    ) -> Result<Detached> {
        let to_detach = |name: &DnsResource| {
            let has_emptied_address = name.ip_addresses.iter().any(|held| {
                held.ip.is_empty()
                    && held.interface_set.iter().any(|nic| interfaces.contains(&nic.id))
            });
            let mut taken = name.addresses();
            taken.retain(|address| addresses.contains(address));
            let is_affected = has_emptied_address || !taken.is_empty();
            is_affected.then(|| DetachedAddresses {
                id: name.id,
                fqdn: name.fqdn.clone(),
                addresses: taken,
            })
        };
        let entries: Vec<DetachedAddresses> = if addresses.is_empty() && interfaces.is_empty() {
            Vec::new()
        } else {
            self.names().await?.iter().filter_map(to_detach).collect()
        };
        let names = entries.iter().map(|entry| Subject::Name(entry.fqdn.to_ascii_lowercase()));
        let names = self.claim(names.collect(), Use::Shared).await?;
        let entries = match entries.is_empty() {
            true => None,
            false => Some(self.fleet.recovery().begin(Topic::of(()), entries).await?),
        };
        let detached = Detached { fleet: self.fleet.clone(), entries, _names: names };
        for entry in detached.entries.iter().flat_map(|entries| entries.iter()) {
            let without = |held: &mut Vec<String>| held.retain(|it| !entry.addresses.contains(it));
            if let Err(error) = self.edit_name(entry.id, without).await {
                return detached.restore(Err(error)).await;
            }
        }
        Ok(detached)
    }

    /// Runs `link`, and if only DNS names stand in its way, again once they have made room.
    pub(super) async fn hand_over<T, F>(self, address: &str, link: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let addresses = [address.to_owned()];
        let _claim = self.claim_addresses(&addresses, None).await?;
        let refusal = match link().await {
            Err(Error::Maas(refusal)) if refusal.is_taken() => refusal,
            outcome => return outcome,
        };
        let reserved = self.fleet.client.ip_addresses().list_own(Some(address)).await?;
        if !reserved.iter().any(|held| held.interface_set.is_empty()) {
            return Err(refusal.into());
        }
        let detached = self.detach(&addresses, &[]).await?;
        if detached.entries.is_none() {
            return Err(refusal.into());
        }
        let outcome = match self.fleet.client.ip_addresses().release(address).await {
            Ok(()) => link().await,
            Err(error) => Err(error.into()),
        };
        detached.restore(outcome).await
    }

    /// The DNS names that a killed run has left short of an address.
    pub async fn unfinished_handovers(self) -> Result<Vec<String>> {
        let describe =
            |entry: DetachedAddresses| format!("{} ({})", entry.fqdn, entry.addresses.join(", "));
        Ok(self.left_detached(Life::Dead).await?.map(describe).collect())
    }

    /// Whether a run that may be dead has left the address out of a DNS name.
    pub async fn is_detached(self, address: &str) -> Result<bool> {
        let mut entries = self.left_detached(Life::Unknown).await?;
        Ok(entries.any(|entry| entry.addresses.iter().any(|it| it == address)))
    }

    /// What other runs have left out of DNS names, if they are no more alive than `life`.
    async fn left_detached(
        self,
        life: Life,
    ) -> Result<impl Iterator<Item = DetachedAddresses> + use<>> {
        let left = self.fleet.recovery().left::<Vec<DetachedAddresses>>(None).await?;
        Ok(left.into_iter().filter(move |it| it.life <= life).flat_map(|it| it.work))
    }

    /// Puts back what killed runs took out of DNS names, frees what they left, and has
    /// BIND serve what they wrote.
    pub async fn finish_handovers(self) -> Result<()> {
        let _claim = self.claim(vec![Subject::Recovery], Use::Sole).await?;
        while let Some(entries) = self.fleet.recovery().resume(None, |_| true).await? {
            self.reattach(entries).await?;
        }
        self.finish_disposals().await?;
        self.finish_publications().await
    }

    async fn reattach(self, entries: Record<Vec<DetachedAddresses>>) -> Result<()> {
        for entry in entries.iter() {
            let with = |held: &mut Vec<String>| {
                let missing = entry.addresses.iter().filter(|it| !held.contains(it));
                held.extend(missing.cloned().collect::<Vec<_>>());
            };
            self.edit_name(entry.id, with).await.map_err(|cause| Error::Handover {
                name: entry.fqdn.clone(),
                addresses: entry.addresses.join(", "),
                cause: Box::new(cause),
            })?;
        }
        entries.finish().await
    }

    /// Gives a DNS name the address, unless it has that or has been deleted.
    pub(crate) async fn add_address(self, id: DnsResourceId, address: &String) -> Result<()> {
        let with = |held: &mut Vec<String>| {
            held.extend(Some(address.clone()).filter(|_| !held.contains(address)));
        };
        self.edit_name(id, with).await
    }

    /// Changes the addresses of a DNS name, unless somebody has deleted it.
    async fn edit_name(self, id: DnsResourceId, edit: impl FnOnce(&mut Vec<String>)) -> Result<()> {
        let _claim = self.claim(vec![Subject::List(id)], Use::Sole).await?;
        let Some(name) = self.fleet.client.dns_resources().find(id).await? else { return Ok(()) };
        let mut addresses = name.addresses();
        edit(&mut addresses);
        if addresses.len() != name.ip_addresses.len() || addresses != name.addresses() {
            let params = DnsResourceParams { ip_addresses: Some(addresses), ..Default::default() };
            self.fleet.client.dns_resources().update(id, &params).await?;
        }
        Ok(())
    }
}

impl Detached {
    /// Puts the addresses back whatever the `outcome` of the work in between, and passes that on.
    pub async fn restore<T, E: From<Error>>(self, outcome: Result<T, E>) -> Result<T, E> {
        if let Some(entries) = self.entries {
            self.fleet.detached(RESTORE_TIME).dns().reattach(entries).await?;
        }
        outcome
    }
}
