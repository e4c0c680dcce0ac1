mod forwarders;

use crate::prelude::*;
use crate::shared::plain;
use fleet::Domains;
use forwarders::Forwarder;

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
    /// The servers that MAAS asks about a domain for which it is not authoritative, each an address
    /// with or without a port. MAAS never shows them again, so drift is not seen. It cannot remove
    /// one either, so taking one out replaces the domain.
    #[tf(update, unrevealed, unsent)]
    forward_dns_servers: Option<Set<Forwarder>>,
    /// Makes it the domain that new machines get. MAAS then also moves the devices, and the machines
    /// that are not in use, from the earlier default. To undo that, make another domain the default.
    #[tf(update, default = false, unsent)]
    is_default: bool,
}

impl Plain for DnsDomain {
    fn address(&self) -> Result<DomainId> {
        self.id.get()
    }
}

impl DnsDomain {
    /// MAAS has no way to unset the default, so `false` asks for nothing.
    fn view(&self, domain: api::Domain) -> api::Domain {
        api::Domain { is_default: self.is_default && domain.is_default, ..domain }
    }

    async fn forward(&self, cx: &Context, id: DomainId) -> Result<()> {
        let servers = self.forwarders();
        if !servers.is_empty() {
            let added = cx.maas().domains().add_forwarders(id, &servers).await;
            added.at(Self::FORWARD_DNS_SERVERS)?;
        }
        Ok(())
    }

    async fn become_default(&self, cx: &Context, mut domain: api::Domain) -> Result<api::Domain> {
        if self.is_default && !domain.is_default {
            cx.need([things::DEFAULT_DOMAIN.to_owned()]).await?;
            let id = domain.id;
            let borrow = |earlier| cx.borrow(things::DEFAULT_DOMAIN.to_owned(), earlier, id);
            domain = cx.domains().make_default(id, borrow).await.at(Self::IS_DEFAULT)?;
        }
        Ok(self.view(domain))
    }
}

/// The domain that was the default before this one.
fn earlier_default(cx: &Context) -> Result<Option<DomainId>> {
    Ok(cx.borrowed(things::DEFAULT_DOMAIN)?.pop().map(|(_, before, _)| before))
}

impl Lifecycle<Maas> for DnsDomain {
    fn validate(config: &Draft<Self>) -> Result<()> {
        forwarders::validate(config)
    }

    fn is_permanent(&self) -> bool {
        self.id.known() == Some(&Id(Domains::FIRST))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plain::refuse_taken_name(cx, plan).await?;
        forwarders::plan(cx, plan)?;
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
        Ok(plain::with_same_key(cx, want).await?.map(|it| Existing::Conflict(want.view(it))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Domain> {
        if !want.forwarders().is_empty() {
            cx.begin_steps().await?;
        }
        let domain = plain::create(cx, want).await?;
        Self::checkpoint(cx, &domain);
        want.forward(cx, domain.id).await?;
        want.become_default(cx, domain).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Domain>> {
        Ok(plain::read(cx, prior).await?.map(|it| prior.view(it)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Domain> {
        let (id, params) = (change.prior.id.get()?, change.params());
        let domain = if params == api::DomainParams::default() {
            still_there(cx.maas().domains().find(id).await?)?
        } else {
            cx.maas().domains().update(id, &params).await?
        };
        if change.has(Self::FORWARD_DNS_SERVERS) {
            change.want.forward(cx, id).await?;
        }
        change.want.become_default(cx, domain).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        cx.once_free(|| async { Ok(cx.domains().require_unused(id).await?) }).await?;
        Ok(cx.domains().delete(id, earlier_default(cx)?).await?)
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let Some(earlier) = earlier_default(cx)? else { return Ok(()) };
        Ok(cx.domains().put_default_back(prior.id.get()?, earlier).await?)
    }

    fn needs(&self) -> Vec<String> {
        Vec::from_iter(self.is_default.then(|| things::DEFAULT_DOMAIN.to_owned()))
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Domain> {
        to::imported(cx, id).await
    }
}

impl Listed<Maas> for DnsDomain {
    type Filter = Everything;

    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Domain)>> {
        plain::list(cx).await
    }
}
