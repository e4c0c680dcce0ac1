//! Names with A and AAAA records (`dnsresources/`).

use super::read_place;
use crate::rules::prelude::*;
use crate::rules::store::{dns, reservations};

/// The resources that the `name`, `domain` or `fqdn` of a query selects.
pub fn matching(call: &Call) -> Result<Vec<DnsResource>> {
    let rrtype = call.query.text("rrtype").unwrap_or_default();
    let (name, domain) = read_place(call.world, call.query, rrtype)?;
    Ok(call.world.dns_resources.select(|resource| {
        name.as_ref().is_none_or(|name| *name == resource.name)
            && domain.is_none_or(|domain| domain == resource.domain)
    }))
}

pub fn list(call: &mut Call) -> Result<Vec<DnsResource>> {
    let mut resources = matching(call)?;
    if let Some(rrtype) = call.query.text("rrtype") {
        resources.retain(|resource| has_record(call.world, resource.id, &rrtype.to_uppercase()));
    }
    Ok(resources)
}

fn has_record(world: &World, resource: Id, rrtype: &str) -> bool {
    world.dns_records.with(Key::Parent(resource)).any(|record| record.rrtype == rrtype)
}

pub fn read(call: &mut Call) -> Result<DnsResource> {
    found(call.world.dns_resources.by_id(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<DnsResource> {
    call.require_admin_for_endpoint()?;
    let id = call.world.dns_resources.next_id();
    save(call, DnsResource { id, ..DnsResource::default() }, true)
}

pub fn update(call: &mut Call) -> Result<DnsResource> {
    let resource = read(call)?;
    call.require_admin_for_object()?;
    save(call, resource, false)
}

fn save(call: &mut Call, mut resource: DnsResource, is_new: bool) -> Result<DnsResource> {
    let world = &mut *call.world;
    let mut form = Form::new(call.form);
    let (name, domain) = read_place(world, call.form, "A")?;
    resource.name = name.unwrap_or(resource.name);
    resource.domain = domain.unwrap_or(resource.domain);
    for (key, missing) in
        [("name", resource.name.is_empty()), ("domain", is_new && domain.is_none())]
    {
        if missing {
            form.reject(key, REQUIRED);
        }
    }
    form.assign_number("address_ttl", 0..=INT_MAX, &mut resource.ttl);
    form.check()?;

    let sent = call.form.text("ip_addresses");
    let name = resource.name.as_str();
    let has_addresses = sent.is_some() || !resource.addresses.is_empty();
    if has_addresses && !matches!(name, "@" | "*") && label_error(name).is_some() {
        return Err(Error::form(format!("Invalid dnsresource name: {name}.")));
    }
    // MAAS looks for a duplicate only on create.
    if is_new && dns::find(world, name, resource.domain).is_some() {
        return Err(Error::form("Labels must be unique within their zone."));
    }
    match sent {
        Some(text) => resource.addresses = claim_addresses(world, call.user, text)?,
        None => keep_last(&mut resource.addresses),
    }
    if !resource.addresses.is_empty() && has_record(world, resource.id, "CNAME") {
        return Err(Error::form("Cannot add address: CNAME present."));
    }
    Ok(world.dns_resources.put(resource))
}

/// An address that MAAS does not know yet becomes user-reserved.
fn claim_addresses(world: &mut World, user: User, text: &str) -> Result<Vec<IpAddr>> {
    let mut claimed = Vec::new();
    for word in text.split_whitespace() {
        let invalid =
            |_| Error::crash(format!("failed to detect a valid IP address from '{word}'"));
        let ip = word.parse().map_err(invalid)?;
        if !reservations::is_taken(world, ip) {
            reservations::add(world, ip, user, None);
        }
        claimed.extend((!claimed.contains(&ip)).then_some(ip));
    }
    Ok(claimed)
}

pub fn delete(call: &mut Call) -> Result<()> {
    let resource = read(call)?;
    call.require_admin_for_object()?;
    let world = &mut *call.world;
    dns::remove(world, resource.id);
    if world.is_3_4() {
        return Ok(());
    }
    for ip in resource.addresses {
        let unused = world.dns_resources.with(Key::Ip(ip)).next().is_none();
        let reservation = world.reservation(ip).filter(|r| r.interface.is_none());
        if let Some(reservation) = reservation.filter(|_| unused).cloned() {
            reservations::remove(world, &reservation);
        }
    }
    Ok(())
}
