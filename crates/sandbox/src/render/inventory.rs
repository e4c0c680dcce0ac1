//! Users, zones, pools, tags, DNS and events.

use serde_json::Value;

use super::{API_ROOT, Render, spoken_time, uri};
use crate::model::*;
use crate::rules::dns;
use crate::rules::network::addresses::Address;
use crate::rules::node::events::Page;

const CAPABILITIES: [&str; 9] = [
    "networks-management",
    "static-ipaddresses",
    "ipv6-deployment-ubuntu",
    "devices-management",
    "storage-deployment-ubuntu",
    "network-deployment-ubuntu",
    "bridging-interface-ubuntu",
    "bridging-automatic-ubuntu",
    "authenticate-api",
];

impl Render for Version {
    fn render(&self, _: &World) -> Value {
        object! {"version": self.number(), "subversion": "", "capabilities": CAPABILITIES}
    }
}

impl Render for User {
    fn render(&self, _: &World) -> Value {
        object! {
            "username": self.name(),
            "email": format!("{}@example.com", self.name()),
            "is_superuser": *self == User::Admin,
            "is_local": true,
            "resource_uri": uri("users", self.name()),
        }
    }
}

impl Render for Zone {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "description": &*self.description,
            "resource_uri": uri("zones", self.name.replace(' ', "%20")),
        }
    }
}

impl Render for Pool {
    fn render(&self, _: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "description": &*self.description,
            "resource_uri": uri("resourcepool", self.id),
        }
    }
}

impl Render for Tag {
    fn render(&self, _: &World) -> Value {
        object! {
            "name": &*self.name,
            "definition": &*self.definition,
            "comment": &*self.comment,
            "kernel_opts": &*self.kernel_opts,
            "resource_uri": uri("tags", &self.name),
        }
    }
}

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

impl Render for Event {
    fn render(&self, world: &World) -> Value {
        let node = world.nodes.get(self.node);

        object! {
            "id": self.id,
            "node": node.map(|node| &*node.system_id),
            "hostname": node.map(|node| &*node.hostname),
            "username": self.user.map_or("unknown", User::name),
            "level": self.level.name(),
            "created": spoken_time(self.created),
            "type": self.kind,
            "description": &*self.description,
        }
    }
}

impl Render for Page {
    fn render(&self, world: &World) -> Value {
        let link = |key: &str, event: Option<&Event>| {
            event.map(|event| format!("{API_ROOT}events/?{}&{key}={}", self.query, event.id))
        };
        object! {
            "count": self.events.len(),
            "events": self.events.render(world),
            "next_uri": link("after", self.events.first()),
            "prev_uri": link("before", self.events.last()),
        }
    }
}
