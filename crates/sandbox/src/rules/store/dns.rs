//! DNS names, which follow the addresses that they point to.

use crate::rules::prelude::*;

pub fn find<'a>(world: &'a World, name: &str, domain: Id) -> Option<&'a DnsResource> {
    world.dns_resources.with(Key::Name(name.into())).find(|resource| resource.domain == domain)
}

pub fn find_or_add(world: &mut World, name: &str, domain: Id) -> DnsResource {
    find(world, name, domain).cloned().unwrap_or_else(|| {
        let id = world.dns_resources.next_id();
        world.dns_resources.put(DnsResource { id, name: name.into(), domain, ..Default::default() })
    })
}

pub fn remove(world: &mut World, id: Id) {
    world.dns_records.remove_where(|record| record.resource == id);
    world.dns_resources.remove(id);
}

/// Creates or extends the resource for a hostname, which is split at its first dot.
pub fn add_address(world: &mut World, hostname: &str, ip: IpAddr) -> Result<()> {
    let (name, domain) = match hostname.split_once('.') {
        Some((name, domain)) => (name, found(world.domains.named(domain))?.id),
        None => (hostname, world.default_domain()),
    };
    let mut resource = find_or_add(world, name, domain);
    resource.addresses.push(ip);
    world.dns_resources.put(resource);
    Ok(())
}

/// Takes an address out of every resource, and gives those that it leaves without any.
pub fn drop_address(world: &mut World, ip: IpAddr) -> Vec<Id> {
    let mut emptied = Vec::new();
    for mut resource in world.dns_resources.with(Key::Ip(ip)).cloned().collect::<Vec<_>>() {
        resource.addresses.retain(|other| *other != ip);
        emptied.extend(resource.addresses.is_empty().then_some(resource.id));
        world.dns_resources.put(resource);
    }
    emptied
}

/// Deletes each DNS resource whose last address this was, together with its other records.
pub fn address_deleted(world: &mut World, ip: IpAddr) {
    for id in drop_address(world, ip) {
        remove(world, id);
    }
}
