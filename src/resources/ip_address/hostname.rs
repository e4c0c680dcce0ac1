//! The DNS name that a reserved address is in.

use std::collections::BTreeSet;

use super::IpAddress;
use crate::prelude::*;
use crate::shared::dns::addresses::Edit;
use crate::shared::dns::checks;
use crate::shared::dns::name::{self, Place};
use fleet::WantedAddresses;

/// A name without a dot is in the default domain.
async fn full_name(cx: &Context, hostname: &str) -> Result<String> {
    let domains = cx.network().domains().await?;
    Ok(match domains.iter().find(|domain| domain.is_default && !hostname.contains('.')) {
        Some(default) => name::join(hostname, &default.name),
        None => hostname.to_owned(),
    })
}

/// Where MAAS keeps the name, and its FQDN.
pub async fn place(cx: &Context, hostname: &str) -> Result<(Place, String)> {
    let fqdn = full_name(cx, hostname).await?;
    Ok((Place::for_addresses(cx, &fqdn).await.at(IpAddress::HOSTNAME)?, fqdn))
}

/// Puts the address in the name, beside those that it has.
pub async fn add_address(cx: &Context, ip: &str, hostname: &str) -> Result<()> {
    let ((place, fqdn), own) = (place(cx, hostname).await?, vec![ip.to_owned()]);
    checks::guard_wildcard(cx, &fqdn, &own).await.at(IpAddress::HOSTNAME)?;
    let thing = things::named_address(&fqdn, ip);
    cx.need([thing.clone()]).await?;
    let _claim = cx.dns().claim_addresses(&own, Some(&fqdn)).await?;
    let was_there =
        place.find(cx).await?.is_some_and(|name| name.addresses().iter().any(|it| it == ip));
    // An address that was imported comes with the name that it declares.
    let is_found = was_there && cx.own_relation() != Relation::Given;
    cx.enter(thing, if is_found { Relation::Found } else { Relation::Made });
    let edit = Edit { owns: &|it| it == ip, addresses: own, ttl: None, frees: &BTreeSet::new() };
    edit.put(cx, &place).await.map(drop)
}

/// Takes the address out of the name, unless it was found there or another resource needs it there.
pub async fn remove_address(cx: &Context, ip: &str, hostname: &str) -> Result<()> {
    let (place, fqdn) = place(cx, hostname).await?;
    let thing = things::named_address(&fqdn, ip);
    let is_free = !cx.give_up([thing.clone()]).await?.is_empty();
    let is_found = cx.holds(&thing) && !cx.owns(&thing);
    if is_free && !is_found {
        let _claim = cx.dns().claim_addresses(&[ip.to_owned()], Some(&fqdn)).await?;
        if let Some(name) = place.find(cx).await? {
            let edit = Edit {
                owns: &|it| it == ip,
                addresses: Vec::new(),
                ttl: None,
                frees: &BTreeSet::new(),
            };
            edit.remove(cx, name).await?;
        }
    }
    cx.forget(&thing);
    Ok(())
}

/// Refuses a name whose `maas_dns_record`, in the same plan, lacks the address.
pub async fn plan_address(cx: &Context, plan: &Plan<IpAddress>) -> Result<()> {
    let hostname = plan.config.get(IpAddress::HOSTNAME).filter(|name| !name.is_empty());
    let Some(hostname) = hostname.filter(|_| !plan.replaces()) else { return Ok(()) };
    let address =
        match (plan.planned.get(IpAddress::IP_ADDRESS), plan.config.get(IpAddress::SUBNET)) {
            (Some(ip), _) => Some(ip.to_string()),
            (None, Some(subnet)) if !plan.config.is_set(IpAddress::IP_ADDRESS) => {
                to::Subnet::get(cx, &subnet.key()).await.ok().map(|subnet| subnet.cidr)
            }
            _ => None,
        };
    let Some(wanted) = address.map(WantedAddresses::Including) else { return Ok(()) };
    Ok(cx.dns().plan_addresses(&full_name(cx, &hostname).await?, wanted, plan.acts())?)
}

/// MAAS does not check the name that comes with a reservation.
pub async fn check_new(
    cx: &Context,
    fqdn: &str,
    place: &Place,
    params: &api::IpAddressParams,
) -> Result<()> {
    checks::guard_wildcard(cx, fqdn, params.ip_address.as_slice()).await?;
    if let Some(id) = params.subnet.filter(|_| fqdn.starts_with('*')) {
        let subnet = still_there(cx.maas().subnets().find(id).await?)?;
        checks::check_wildcard_in(fqdn, &subnet)?;
    }
    checks::check_no_alias(cx, fqdn, place).await
}
