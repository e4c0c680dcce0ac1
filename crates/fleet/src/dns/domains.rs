//! Changes which domain is the default, one change at a time.

use maas::{Domain, DomainId};
use tokio::sync::MutexGuard;

use crate::{Fleet, Result};

#[derive(Clone, Copy)]
pub struct Domains<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl<'a> Domains<'a> {
    /// The domain that MAAS is installed with.
    pub const FIRST: DomainId = DomainId(0);

    /// Before the write, `note_earlier` is given the domain that has been the default.
    pub async fn make_default(
        self,
        id: DomainId,
        note_earlier: impl FnOnce(DomainId),
    ) -> Result<Domain> {
        let (domains, _turn) = (self.fleet.client.domains(), self.turn().await?);
        if let Some(earlier) = domains.list().await?.iter().find(|it| it.is_default) {
            note_earlier(earlier.id);
        }
        Ok(domains.set_default(id).await?)
    }

    /// Makes `earlier` the default again, if it still exists and `id` is still the default.
    pub async fn put_default_back(self, id: DomainId, earlier: DomainId) -> Result<()> {
        let (domains, _turn) = (self.fleet.client.domains(), self.turn().await?);
        if domains.find(earlier).await?.is_some()
            && domains.find(id).await?.is_some_and(|it| it.is_default)
        {
            domains.set_default(earlier).await?;
        }
        Ok(())
    }

    /// Refuses the delete of a domain that is in use. What counts depends on whether it is the default.
    pub async fn require_unused(self, id: DomainId) -> Result<()> {
        let _turn = self.turn().await?;
        self.fleet.usage().of_domain(id).await?.require_none()
    }

    /// MAAS deletes no default domain. So if this is the default, `earlier` takes its place if that
    /// still exists, and otherwise the first domain does.
    pub async fn delete(self, id: DomainId, earlier: Option<DomainId>) -> Result<()> {
        let (domains, _turn) = (self.fleet.client.domains(), self.turn().await?);
        let Some(domain) = domains.find(id).await? else { return Ok(()) };
        if domain.is_default {
            let earlier = match earlier {
                Some(earlier) => domains.find(earlier).await?,
                None => None,
            };
            domains.set_default(earlier.map_or(Self::FIRST, |it| it.id)).await?;
        }
        Ok(domains.delete(id).await?)
    }

    async fn turn(self) -> Result<MutexGuard<'a, ()>> {
        self.fleet.turn(&self.fleet.shared.dns.default_domain_turn).await
    }
}
