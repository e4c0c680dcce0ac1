use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{in_use, renames};
use crate::prelude::*;

/// A DNS domain.
///
/// Destroy is refused while machines, devices or records are in the domain. Destroying the default
/// domain makes the earlier one the default again. MAAS's first domain is never deleted.
#[derive(Resource)]
#[tf(name = "dns_domain", subcategory = "DNS", parts(is_default))]
#[tf(reads = api::Domain, writes = api::DomainParams)]
pub struct DnsDomain {
    /// The domain's id.
    #[tf(identity, from = Id(it.id))]
    id: Computed<Id<DomainId>>,
    /// Unique name, such as `lab.example`. A final dot is ignored.
    #[tf(update, key, names = to::Domain)]
    name: DomainName,
    /// Default time to live of its records, in seconds.
    #[tf(update, range = 1..=604_800, clearable)]
    ttl: Option<i64>,
    /// Whether MAAS's DNS server answers for the domain.
    #[tf(update, default = false)]
    authoritative: bool,
    /// Makes it the domain that new machines get. MAAS then also moves the devices, and the machines
    /// that are not in use, from the earlier default. To undo that, make another domain the default.
    #[tf(update, default = false, unsent)]
    is_default: bool,
}

/// The domain that MAAS is installed with.
const FIRST_DOMAIN: DomainId = DomainId(0);

/// Keeps this run's other domains from changing the default between a look at it and a write.
async fn lock_default(cx: &Context) -> OwnedMutexGuard<()> {
    #[derive(Default)]
    struct Turn(Arc<Mutex<()>>);
    cx.shared::<Turn>().0.clone().lock_owned().await
}

impl DnsDomain {
    /// MAAS has no way to unset the default, so `false` asks for nothing.
    fn view(&self, domain: api::Domain) -> api::Domain {
        api::Domain { is_default: self.is_default && domain.is_default, ..domain }
    }

    async fn claim_default(&self, cx: &Context, mut domain: api::Domain) -> Result<api::Domain> {
        if self.is_default && !domain.is_default {
            cx.need([things::DEFAULT_DOMAIN.to_owned()]).await?;
            let _turn = lock_default(cx).await;
            if let Some(earlier) = cx.maas().domains().list().await?.iter().find(|it| it.is_default)
            {
                cx.borrow(things::DEFAULT_DOMAIN.to_owned(), earlier.id, domain.id);
            }
            domain = cx.maas().domains().set_default(domain.id).await.at(Self::IS_DEFAULT)?;
        }
        Ok(self.view(domain))
    }
}

/// The domain that was the default before this one, if it still exists.
async fn earlier_default(cx: &Context) -> Result<Option<DomainId>> {
    let Some((_, before, _)) = cx.borrowed(things::DEFAULT_DOMAIN)?.pop() else { return Ok(None) };
    Ok(cx.maas().domains().find(before).await?.map(|domain| domain.id))
}

impl Lifecycle<Maas> for DnsDomain {
    fn is_permanent(&self) -> bool {
        self.id.known() == Some(&Id(FIRST_DOMAIN))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let own = plan.prior.as_ref().and_then(|prior| prior.id.get().ok());
        let holders = async {
            Ok(cx.network().domains().await?.iter().map(|it| (it.id, it.name.clone())).collect())
        };
        renames::refuse_taken(plan, (Self::NAME, own), "domain", holders).await?;
        if !plan.has(Self::IS_DEFAULT) || plan.config.get(Self::IS_DEFAULT) != Some(true) {
            return Ok(());
        }
        let (all, name) = (cx.network().domains().await?, plan.config.get(Self::NAME));
        let is_other = |it: &&api::Domain| it.is_default && name.as_deref() != Some(&it.name);
        if let Some(api::Domain { name: earlier, .. }) = all.iter().find(is_other) {
            let detail = format!(
                "MAAS moves every device, and every machine that is not in use, from {earlier} to \
                 the new default domain. That changes their DNS names."
            );
            cx.warn(Diagnostic::warning("The default domain changes", detail).at(Self::IS_DEFAULT));
        }
        Ok(())
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Domain>>> {
        let domains = cx.network().domains().await?;
        let found = domains.iter().find(|it| it.name == *want.name);
        Ok(found.map(|it| Existing::Conflict(want.view(it.clone()))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Domain> {
        let domain = cx.maas().domains().create(&want.params()).await?;
        Self::checkpoint(cx, &domain);
        want.claim_default(cx, domain).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Domain>> {
        let (all, id) = (cx.network().domains().await?, prior.id.get()?);
        let found =
            listed_or(all.iter().find(|it| it.id == id), cx.maas().domains().find(id)).await?;
        Ok(found.map(|it| prior.view(it)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Domain> {
        let (id, params) = (change.prior.id.get()?, change.params());
        let domain = if params == api::DomainParams::default() {
            still_there(cx.maas().domains().find(id).await?)?
        } else {
            cx.maas().domains().update(id, &params).await?
        };
        change.want.claim_default(cx, domain).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let (domains, id) = (cx.maas().domains(), prior.id.get()?);
        cx.once_free(|| async {
            let _turn = lock_default(cx).await;
            in_use::domain(cx, id).await?.refuse()
        })
        .await?;
        let _turn = lock_default(cx).await;
        let Some(domain) = domains.find(id).await? else { return Ok(()) };
        if domain.is_default {
            // MAAS deletes no default domain, whoever made it that.
            domains.set_default(earlier_default(cx).await?.unwrap_or(FIRST_DOMAIN)).await?;
        }
        Ok(domains.delete(id).await?)
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let (domains, _turn) = (cx.maas().domains(), lock_default(cx).await);
        if let Some(earlier) = earlier_default(cx).await?
            && domains.find(prior.id.get()?).await?.is_some_and(|it| it.is_default)
        {
            domains.set_default(earlier).await?;
        }
        Ok(())
    }

    fn needs(&self) -> Vec<String> {
        Vec::from_iter(self.is_default.then(|| things::DEFAULT_DOMAIN.to_owned()))
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Domain> {
        to::Domain::get(cx, id).await
    }
}

impl Listed<Maas> for DnsDomain {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Domain)>> {
        Ok(cx.network().domains().await?.iter().map(|it| (it.name.clone(), it.clone())).collect())
    }
}
