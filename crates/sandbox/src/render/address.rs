//! Single addresses, and what holds them.

use std::net::IpAddr;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::{API_ROOT, Render, event_time, interface, merge};
use crate::model::*;
use crate::rules::network::addresses::Address;
use crate::rules::network::subnets::AddressUse;

/// With neither a reservation nor a link, a BMC holds the address.
struct Holder<'a> {
    reservation: Option<&'a Reservation>,
    link: Option<(&'a Node, &'a Interface, &'a Link)>,
}

impl<'a> Holder<'a> {
    fn of(world: &'a World, ip: IpAddr) -> Self {
        let link = world.nodes.with(Key::Ip(ip)).find_map(|node| {
            let mut interfaces = node.interfaces.iter();
            interfaces
                .find_map(|i| Some((node, i, i.links.iter().find(|link| link.ip == Some(ip))?)))
        });
        Self { reservation: world.reservation(ip), link }
    }

    fn alloc_type(&self) -> (u8, &'static str) {
        match (self.reservation, self.link) {
            (Some(_), _) => (4, "User reserved"),
            (_, Some((.., link))) if link.mode == LinkMode::Auto => (0, "Automatic"),
            _ => (1, "Static"),
        }
    }

    fn created(&self) -> SystemTime {
        self.reservation.map_or(UNIX_EPOCH, |reservation| reservation.created)
    }

    fn owner(&self) -> Option<User> {
        self.reservation.map(|reservation| reservation.owner)
    }
}

impl Render for Address {
    fn render(&self, world: &World) -> Value {
        let holder = Holder::of(world, self.0);
        let (alloc_type, alloc_type_name) = holder.alloc_type();
        let unknown = holder.reservation.and_then(|reservation| reservation.interface.as_ref());
        let interface = holder.link.map(|(node, own, _)| interface::of_node(world, node, own));
        let interface = interface.or(unknown.map(|unknown| interface::basics(world, unknown)));
        object! {
            "ip": self.0.to_string(),
            "alloc_type": alloc_type,
            "alloc_type_name": alloc_type_name,
            "created": super::timestamp(world, holder.created()),
            "owner": holder.owner().render(world),
            "subnet": world.subnet_of(self.0).map(|subnet| subnet.render(world)),
            "interface_set": Vec::from_iter(interface),
            "resource_uri": format!("{API_ROOT}ipaddresses/"),
        }
    }
}

impl Render for AddressUse {
    fn render(&self, world: &World) -> Value {
        let holder = Holder::of(world, self.0);
        let name =
            |node: &Node| object! {"system_id": &*node.system_id, "hostname": &*node.hostname};
        let summary = holder.link.map(|(node, interface, _)| {
            let more = object! {
                "node_type": node.kind as u8,
                "fqdn": world.fqdn(node),
                "is_container": node.parent.is_some(),
                "via": &*interface.name,
            };
            merge(name(node), more)
        });
        let records = world.dns_resources.with(Key::Ip(self.0)).map(|resource| {
            let domain = world.domain_name(resource.domain);
            object! {"id": resource.id, "name": &*resource.name, "domain": domain}
        });
        let powered =
            world.nodes.with(Key::Ip(self.0)).filter(|n| n.power.bmc_ip() == Some(self.0));
        let bmcs = powered.map(|node| {
            object! {"id": node.id, "power_type": node.power.type_name(), "nodes": [name(node)]}
        });
        let mut fields = object! {
            "ip": self.0.to_string(),
            "alloc_type": holder.alloc_type().0,
            "created": event_time(holder.created()),
            "updated": event_time(holder.created()),
            "user": holder.owner().or(holder.link.and_then(|(node, ..)| node.owner)).map(User::name),
            "node_summary": summary,
            "dns_records": records.collect::<Value>(),
            "bmcs": bmcs.collect::<Value>(),
        };
        // MAAS leaves out what does not apply.
        if let Some(fields) = fields.as_object_mut() {
            fields.retain(|_, value| {
                !value.is_null() && !value.as_array().is_some_and(Vec::is_empty)
            });
        }
        fields
    }
}
