//! Fabrics, VLANs, spaces, subnets, ranges and routes.

use serde_json::Value;

use super::{Render, merge, nested, text, uri};
use crate::model::*;
use crate::rules::network::spaces::AnySpace;
use crate::rules::network::subnets::SavedSubnet;

impl Render for Fabric {
    fn render(&self, world: &World) -> Value {
        let vlans = world.vlans.with(Key::Parent(self.id)).map(|vlan| vlan.render(world));
        object! {
            "id": self.id,
            "name": &*self.name,
            "class_type": self.class_type.as_deref(),
            "vlans": vlans.collect::<Value>(),
            "resource_uri": uri("fabrics", self.id),
        }
    }
}

fn space_name(world: &World, vlan: Option<&Vlan>) -> String {
    let space = vlan.and_then(|vlan| world.spaces.get(vlan.space?));
    space.map_or("undefined", |space| &space.name).into()
}

impl Render for Vlan {
    fn render(&self, world: &World) -> Value {
        let fabric = world.fabrics.get(self.fabric);
        let name = if fabric.is_some_and(|fabric| fabric.default_vlan == self.id) {
            Some("untagged".into())
        } else {
            self.name.clone().or_else(|| world.is_3_4().then(|| self.vid.to_string()))
        };
        object! {
            "id": self.id,
            "vid": self.vid,
            "name": name,
            "mtu": self.mtu,
            "fabric": fabric.map(|fabric| &*fabric.name),
            "fabric_id": self.fabric,
            "space": space_name(world, Some(self)),
            "dhcp_on": self.dhcp_on,
            "external_dhcp": Value::Null,
            "primary_rack": self.primary_rack.as_deref(),
            "secondary_rack": self.secondary_rack.as_deref(),
            "relay_vlan": nested(world, &world.vlans, self.relay),
            "resource_uri": uri("vlans", self.id),
        }
    }
}

impl Render for AnySpace {
    fn render(&self, world: &World) -> Value {
        let id = self.0.as_ref().map(|space| space.id);
        let vlans = world.vlans.select(|vlan| vlan.space == id);
        let subnets =
            world.subnets.select(|subnet| vlans.iter().any(|vlan| vlan.id == subnet.vlan));
        let undefined = "Backward compatibility object to ensure objects not associated with a \
                         space can be found.";
        let id = id.map_or(-1, i64::from);
        object! {
            "id": id,
            "name": self.0.as_ref().map_or("undefined", |space| &space.name),
            "description": self.0.as_ref().map_or(undefined, |space| &space.description),
            "vlans": vlans.render(world),
            "subnets": subnets.render(world),
            "resource_uri": uri("spaces", id),
        }
    }
}

impl Render for Subnet {
    fn render(&self, world: &World) -> Value {
        object! {
            "id": self.id,
            "name": &*self.name,
            "description": &*self.description,
            "cidr": self.cidr.to_string(),
            "vlan": nested(world, &world.vlans, self.vlan),
            "space": space_name(world, world.vlans.get(self.vlan)),
            "gateway_ip": text(self.gateway),
            "dns_servers": self.dns_servers.iter().map(ToString::to_string).collect::<Value>(),
            "rdns_mode": self.rdns_mode,
            "allow_dns": self.allow_dns,
            "allow_proxy": self.allow_proxy,
            "active_discovery": self.active_discovery,
            "managed": self.managed,
            "disabled_boot_architectures": &*self.disabled_boot_architectures,
            "resource_uri": uri("subnets", self.id),
        }
    }
}

impl Render for SavedSubnet {
    fn render(&self, world: &World) -> Value {
        merge(
            self.0.render(world),
            object! {"gateway_ip": text(self.0.gateway).unwrap_or_default()},
        )
    }
}

impl Render for IpRange {
    fn render(&self, world: &World) -> Value {
        object! {
            "id": self.id,
            "type": self.kind.name(),
            "start_ip": self.start.to_string(),
            "end_ip": self.end.to_string(),
            "comment": &*self.comment,
            "subnet": nested(world, &world.subnets, self.subnet),
            "user": self.user.render(world),
            "resource_uri": uri("ipranges", self.id),
        }
    }
}

impl Render for StaticRoute {
    fn render(&self, world: &World) -> Value {
        object! {
            "id": self.id,
            "source": nested(world, &world.subnets, self.source),
            "destination": nested(world, &world.subnets, self.destination),
            "gateway_ip": self.gateway.to_string(),
            "metric": self.metric,
            "resource_uri": uri("static-routes", self.id),
        }
    }
}

impl Render for ReservedIp {
    fn render(&self, world: &World) -> Value {
        object! {
            "id": self.id,
            "ip": self.ip.to_string(),
            "mac_address": &*self.mac,
            "comment": &*self.comment,
            "subnet": nested(world, &world.subnets, self.subnet),
            "resource_uri": uri("reservedips", self.id),
        }
    }
}
