//! Domains and the records in them.

use serde_json::Value;

use super::{Render, uri};
use crate::model::*;
use crate::rules::dns;
use crate::rules::network::addresses::Address;

impl Render for Domain {
    fn render(&self, world: &World) -> Value {
        let resources = world.dns_resources.with(Key::Parent(self.id));
        let records = resources
            .map(|r| r.addresses.len() + world.dns_records.with(Key::Parent(r.id)).count());
        object! {
            "id": self.id,
            "name": &*self.name,
            "authoritative": self.authoritative,
            "ttl": self.ttl,
            "is_default": self.is_default,
            "resource_record_count": records.sum::<usize>(),
            "resource_uri": uri("domains", self.id),
        }
    }
}

impl Render for DnsResource {
    fn render(&self, world: &World) -> Value {
        let addresses = self.addresses.iter().map(|ip| Address(*ip).render(world));
        let records =
            world.dns_records.with(Key::Parent(self.id)).map(|record| record.render(world));
        object! {
            "id": self.id,
            "fqdn": dns::fqdn(world, self),
            "address_ttl": self.ttl,
            "ip_addresses": addresses.collect::<Value>(),
            "resource_records": records.collect::<Value>(),
            "resource_uri": uri("dnsresources", self.id),
        }
    }
}

impl Render for DnsRecord {
    fn render(&self, world: &World) -> Value {
        object! {
            "id": self.id,
            "fqdn": world.dns_resources.get(self.resource).map(|resource| dns::fqdn(world, resource)),
            "rrtype": &*self.rrtype,
            "rrdata": &*self.rrdata,
            "ttl": self.ttl,
            "resource_uri": uri("dnsresourcerecords", self.id),
        }
    }
}
