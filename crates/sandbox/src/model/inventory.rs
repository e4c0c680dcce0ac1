//! Zones, pools, tags and DNS.

use std::net::IpAddr;

use super::table::row;
use super::{Id, Key};

pub const DEFAULT_ZONE: Id = 1;
pub const DEFAULT_POOL: Id = 0;

#[derive(Clone, Default)]
pub struct Zone {
    pub id: Id,
    pub name: String,
    pub description: String,
}
row!(Zone, "Zone", |zone| vec![Key::Name(zone.name.clone())]);

#[derive(Clone, Default)]
pub struct Pool {
    pub id: Id,
    pub name: String,
    pub description: String,
}
row!(Pool, "ResourcePool", |pool| vec![Key::Name(pool.name.clone())]);

#[derive(Clone, Default)]
pub struct Tag {
    pub id: Id,
    pub name: String,
    pub definition: String,
    pub comment: String,
    pub kernel_opts: String,
}
row!(Tag, "Tag", |tag| vec![Key::Name(tag.name.clone())]);

#[derive(Clone, Default)]
pub struct Domain {
    pub id: Id,
    pub name: String,
    pub authoritative: bool,
    pub ttl: Option<u32>,
    pub is_default: bool,
}
row!(Domain, "Domain", |domain| vec![Key::Name(domain.name.clone())]);

/// A name in a domain, with its A and AAAA records.
#[derive(Clone, Default)]
pub struct DnsResource {
    pub id: Id,
    pub name: String,
    pub domain: Id,
    pub ttl: Option<u32>,
    pub addresses: Vec<IpAddr>,
}
row!(DnsResource, "DNSResource", |resource| {
    let own = [Key::Name(resource.name.clone()), Key::Parent(resource.domain)];
    resource.addresses.iter().copied().map(Key::Ip).chain(own).collect()
});

/// A record of any other type.
#[derive(Clone, Default)]
pub struct DnsRecord {
    pub id: Id,
    pub resource: Id,
    pub rrtype: String,
    pub rrdata: String,
    pub ttl: Option<u32>,
}
row!(DnsRecord, "DNSData", |record| vec![Key::Parent(record.resource)]);
