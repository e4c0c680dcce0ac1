//! Refuses records that MAAS accepts but would not serve, or for which BIND rejects a whole zone.

use std::net::IpAddr;

use super::name::Place;
use crate::prelude::*;

/// Checks what follows from a name and a record's type. `name` may be the full name or its start.
pub fn check_name(r#type: &str, name: &str) -> Result<()> {
    let is_host_label =
        |label: &str| !label.contains('_') && !label.starts_with('-') && !label.ends_with('-');
    let why = match r#type {
        "CNAME" if name == "@" => {
            "A domain's own name cannot be a CNAME. Give it an A or AAAA record."
        }
        "NS" if name.starts_with('*') => "A wildcard cannot have an NS record.",
        "A" | "AAAA" | "A/AAAA" | "MX" if !name.split('.').all(is_host_label) => {
            "A name with an address or an MX record has only letters, digits and inner dashes."
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(format!("BIND would reject the zone that holds {name}"), why))
}

/// MAAS leaves a CNAME out of the zone while a machine has its name.
pub async fn check_alias(cx: &Context, fqdn: &str, place: &Place) -> Result<()> {
    if place.name.contains(['.', '*', '_']) {
        return Ok(());
    }
    match cx.lookup().machine_by_hostname(&place.name).await? {
        Some(machine) if machine.fqdn.eq_ignore_ascii_case(fqdn) => {
            let detail = format!(
                "{fqdn} is the name of the machine {}, so MAAS would not serve a CNAME for it.",
                machine.system_id
            );
            Err(Diagnostic::error("The name is a machine's", detail))
        }
        _ => Ok(()),
    }
}

/// MAAS serves either a name's CNAME or its addresses.
pub async fn check_no_alias(cx: &Context, fqdn: &str, place: &Place) -> Result<()> {
    let records = place.find(cx).await?.map(|name| name.resource_records).unwrap_or_default();
    records.iter().find(|record| record.rrtype == "CNAME").map_or(Ok(()), |alias| {
        let detail = format!("{fqdn} is a CNAME for {}, so it can have no address.", alias.rrdata);
        Err(Diagnostic::error("The name is an alias", detail))
    })
}

/// MAAS makes a PTR record for each address of each name, and a wildcard is not allowed in one.
fn check_wildcard(fqdn: &str, addresses: &[String], subnets: &[api::Subnet]) -> Result<()> {
    let addresses = Vec::from_iter(addresses.iter().filter_map(|it| it.parse::<IpAddr>().ok()));
    let has_one = |subnet: &&api::Subnet| {
        api::parse_cidr(&subnet.cidr).is_some_and(|it| addresses.iter().any(|ip| it.contains(ip)))
    };
    subnets.iter().filter(has_one).try_for_each(|subnet| check_wildcard_in(fqdn, subnet))
}

/// The same, for an address that is yet to be picked from `subnet`.
pub fn check_wildcard_in(fqdn: &str, subnet: &api::Subnet) -> Result<()> {
    let Some(domain) = fqdn.strip_prefix("*.").filter(|_| subnet.rdns_mode != 0) else {
        return Ok(());
    };
    let detail = format!(
        "MAAS makes a PTR record for each address of {fqdn}, and for that BIND rejects the whole \
         reverse zone of {}. Give the addresses to a plain name, such as ingress.{domain}, and \
         make {fqdn} a `maas_dns_record` of type CNAME for it. Clients get the same addresses.",
        subnet.cidr
    );
    Err(Diagnostic::error("A wildcard with addresses breaks reverse DNS", detail))
}

/// [`check_wildcard`] before a write, which needs the subnets as they are now.
pub async fn guard_wildcard(cx: &Context, fqdn: &str, addresses: &[String]) -> Result<()> {
    if !fqdn.starts_with('*') || addresses.is_empty() {
        return Ok(());
    }
    check_wildcard(fqdn, addresses, &cx.network().fresh().subnets().await?)
}

/// Warns of a wildcard that already has such addresses.
pub async fn warn_of_wildcard(cx: &Context, fqdn: &str, addresses: &[String]) -> Result<()> {
    if fqdn.starts_with('*')
        && !addresses.is_empty()
        && let Err(fault) = check_wildcard(fqdn, addresses, &cx.network().subnets().await?)
    {
        cx.warn(fault);
    }
    Ok(())
}
