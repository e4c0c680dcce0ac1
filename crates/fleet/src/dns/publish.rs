//! Makes a MAAS before 3.7 serve the records that it has been given.
//!
//! Those versions send BIND each change by itself, and get that wrong for every type but addresses,
//! for a domain's own name and for a cleared TTL. BIND then serves the old data until the zones are
//! next written in full. Any write to a domain asks for that, and the next change to any name starts it.

use std::time::Duration;

use maas::{DnsResourceParams, DomainParams, Feature};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{Domains, RESTORE_TIME};
use crate::{Dns, Error, Record, Result, Topic, Work};

/// MAAS forgets a request for a full write that arrives while it is busy with an earlier change.
const SETTLE: Duration = Duration::from_secs(1);
/// How much later it is asked again. A busy region takes seconds over one round of changes.
const AGAIN: Duration = Duration::from_secs(3);

/// When the run's last reload began. Whoever holds it is reloading, or writing such a record.
pub(super) type Reloads = tokio::sync::Mutex<Option<Instant>>;

/// That a reload is owed.
#[derive(Clone, Serialize, Deserialize)]
struct Publication {
    /// A name that is made and deleted again as that change. It has no records, so it is never served.
    trigger: String,
}

impl Work for Publication {
    const KIND: &'static str = "publication";
}

impl Dns<'_> {
    /// Runs `write`, which changes what BIND is to serve, and then has the zones reloaded if MAAS
    /// would not pass that change on. Writes that end together share a reload.
    pub async fn publishing<T, E: From<Error>>(
        self,
        write: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.around(false, write).await
    }

    /// Like [`publishing`](Self::publishing), for an update of a record that is no address. If MAAS
    /// sends that by itself, it publishes nothing for a minute and then kills BIND. So such updates
    /// take turns, and each lets the change before it settle.
    pub async fn publishing_update<T, E: From<Error>>(
        self,
        write: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.around(true, write).await
    }

    async fn around<T, E: From<Error>>(
        self,
        is_update: bool,
        write: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        if self.fleet.capabilities().has(Feature::WholeZoneWrites).await.map_err(Error::from)? {
            return write.await;
        }
        let trigger = format!("tf-reload-{}", self.fleet.recovery().run());
        let record = self.fleet.recovery().begin(Topic::of(()), Publication { trigger }).await?;
        let outcome = async {
            let _turn = self.fleet.turn(&self.fleet.shared.dns.reloads).await?;
            if is_update {
                tokio::time::sleep(SETTLE).await;
            }
            self.ask_for_full_write().await?;
            write.await
        };
        let outcome = outcome.await;
        let published = self.fleet.detached(RESTORE_TIME).dns().publish(record).await;
        outcome.and_then(|done| Ok(published.map(|()| done)?))
    }

    /// Whether a dead run owes a reload.
    pub async fn has_unpublished(self) -> Result<bool> {
        Ok(!self.fleet.recovery().left_by_the_dead::<Publication>().await?.is_empty())
    }

    pub(super) async fn finish_publications(self) -> Result<()> {
        while let Some(record) = self.fleet.recovery().resume(None, |_| true).await? {
            self.publish(record).await?;
        }
        Ok(())
    }

    async fn publish(self, record: Record<Publication>) -> Result<()> {
        let written = Instant::now();
        let mut last = self.fleet.turn(&self.fleet.shared.dns.reloads).await?;
        if *last < Some(written) {
            tokio::time::sleep(SETTLE).await;
            let began = Instant::now();
            self.reload(&record.trigger).await?;
            *last = Some(began);
        }
        drop(last);
        record.finish().await
    }

    /// It asks twice, in case MAAS is still busy the first time.
    async fn reload(self, trigger: &str) -> Result<()> {
        let names = self.fleet.client.dns_resources();
        self.ask_for_full_write().await?;
        let (name, domain) = (Some(trigger.to_owned()), Some(Domains::FIRST));
        let trigger = match names.list_in(Domains::FIRST, Some(trigger)).await?.pop() {
            Some(left) => left,
            None => names.create(&DnsResourceParams { name, domain, ..Default::default() }).await?,
        };
        tokio::time::sleep(AGAIN).await;
        self.ask_for_full_write().await?;
        Ok(names.delete(trigger.id).await?)
    }

    /// An empty update changes nothing in the domain.
    async fn ask_for_full_write(self) -> Result<()> {
        self.fleet.client.domains().update(Domains::FIRST, &DomainParams::default()).await?;
        Ok(())
    }
}
