//! Decides what a change of a record's name or data means.

use super::DnsRecord;
use crate::prelude::*;
use crate::shared::dns::{checks, name};
use fleet::{AddressFamily, WantedAddresses};

pub async fn plan(cx: &Context, plan: &mut Plan<DnsRecord>) -> Result<()> {
    plan_name(cx, plan).await?;
    plan_data(cx, plan).await?;
    plan_addresses(cx, plan).await
}

async fn planned_fqdn(cx: &Context, config: &Draft<DnsRecord>) -> Result<Option<String>> {
    Ok(match config.get(DnsRecord::NAME).zip(config.get(DnsRecord::DOMAIN)) {
        Some((name, domain)) => {
            let domain = cx.lists().named::<api::Domain>(&domain.spelling()).await?;
            domain.map(|domain| name::join(&name, &domain.name))
        }
        None => config.get(DnsRecord::FQDN).map(|fqdn| fqdn.to_string()),
    })
}

/// Refuses addresses that contradict the `hostname` of a `maas_ip_address` in the same plan.
async fn plan_addresses(cx: &Context, plan: &Plan<DnsRecord>) -> Result<()> {
    let family = plan.config.get(DnsRecord::TYPE).and_then(|kind| AddressFamily::of(&kind));
    let family = family.filter(|_| !plan.replaces());
    let Some((family, data)) = family.zip(plan.config.get(DnsRecord::DATA)) else { return Ok(()) };
    let Some(fqdn) = planned_fqdn(cx, &plan.config).await? else { return Ok(()) };
    let wanted = WantedAddresses::Exactly(family, data.addresses());
    cx.dns().plan_addresses(&fqdn, wanted, plan.acts()).at(DnsRecord::DATA)
}

/// One name can be split in several ways, and only another name is another record.
async fn plan_name(cx: &Context, plan: &mut Plan<DnsRecord>) -> Result<()> {
    let keys = (DnsRecord::FQDN, DnsRecord::NAME, DnsRecord::DOMAIN);
    let Some(prior) = &plan.prior else { return Ok(()) };
    if !plan.has(keys.0) && !plan.has(keys.1) && !plan.has(keys.2) {
        return Ok(());
    }
    let fqdn = planned_fqdn(cx, &plan.config).await?;
    if fqdn.as_deref() != prior.fqdn.as_deref() {
        plan.replace(keys.0);
        plan.replace(keys.1);
        plan.replace(keys.2);
    }
    // A replacement destroys first, so its refusal must not wait for the apply.
    let kind = plan.config.get(DnsRecord::TYPE).filter(|kind| AddressFamily::of(kind).is_some());
    match (fqdn, kind.and(plan.config.get(DnsRecord::DATA))) {
        (Some(fqdn), Some(data)) if plan.replaces() => {
            checks::guard_wildcard(cx, &fqdn, &data.addresses()).await.at(DnsRecord::DATA)
        }
        _ => Ok(()),
    }
}

/// Whether two spellings of the data mean the same depends on the type and on the domain.
async fn plan_data(cx: &Context, plan: &mut Plan<DnsRecord>) -> Result<()> {
    let Some(prior) = plan.prior.as_ref().filter(|_| !plan.replaces()) else { return Ok(()) };
    let fqdn = prior.fqdn.as_deref().unwrap_or_default();
    if !plan.has(DnsRecord::DATA) {
        return checks::warn_of_wildcard(cx, fqdn, &prior.addresses()).await;
    }
    let is_comparable = AddressFamily::of(&prior.r#type).is_none() && !plan.has(DnsRecord::DOMAIN);
    if let Some(data) = plan.config.get(DnsRecord::DATA).filter(|_| is_comparable)
        && let Some(meant) = prior.meaning(cx, fqdn, &data).await?
        && prior.meaning(cx, fqdn, &prior.data).await?.is_some_and(|held| meant.is_met_by(&held))
    {
        plan.keep(DnsRecord::DATA);
    }
    Ok(())
}
