//! Fabrics, VLANs, DHCP, subnets, ranges, spaces and domains.

use std::net::IpAddr;

use serde_json::Value;

use super::kind::{equal, lowered, negated, reworded};
use super::{Kind, OnDestroy, Reader};
use crate::api::path;
use crate::{Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![fabric(), vlan(), vlan_dhcp(), subnet(), iprange(), space(), dns_domain()]
}

fn fabric() -> Kind {
    Kind::new(&["maas_fabric"], |maas, fabric| maas.find(&format!("fabrics/{}/", fabric.id())))
        .same(&["name", "class_type"])
        .custom("default_vlan_id", |fabric, object| {
            items(&object["vlans"])
                .iter()
                .any(|vlan| vlan["vid"] == 0 && equal(&vlan["id"], &fabric["default_vlan_id"]))
        })
        .unreadable(&["description"])
        .drift("class_type", "class_type", reworded)
        .drift("name", "name", reworded)
}

fn vlan() -> Kind {
    Kind::new(&["maas_vlan"], |maas, vlan| maas.find(&format!("vlans/{}/", vlan.id())))
        // `dhcp_on` is left to maas_vlan_dhcp, which changes it after this resource is applied.
        .same(&["vid"])
        .custom("name", |vlan, object| {
            let fallback = vlan["name"] == "" && equal(&object["name"], &object["vid"]);
            fallback || vlan.text("name") == text(&object["name"])
        })
        .custom("mtu", |vlan, object| {
            vlan["mtu"] == object["mtu"] || vlan["mtu"] == 0 && object["mtu"] == 1500
        })
        .field("fabric", &["/fabric_id", "/fabric"])
        .custom("space", |vlan, object| match vlan.text("space").as_str() {
            "" => object["space"] == "undefined",
            // MAAS reads a space back by name only.
            id if id.parse::<u64>().is_ok() => object["space"] != "undefined",
            name => object["space"] == name,
        })
        .unreadable(&["description"])
        .drift("mtu", "mtu", lowered)
        .drift("name", "name", reworded)
        .on_destroy(|vlan| if vlan["vid"] == 0 { OnDestroy::Stays } else { OnDestroy::Gone })
}

fn vlan_dhcp() -> Kind {
    let rack = |attribute: &'static str| {
        move |dhcp: &Resource, object: &Value| {
            let rack = &object[attribute];
            let name = dhcp.text(attribute);
            rack.is_null() && name.is_empty()
                || ["system_id", "hostname", "fqdn"].iter().any(|field| rack[field] == name)
        }
    };
    Kind::new(&["maas_vlan_dhcp"], read_dhcp)
        .field("fabric", &["/fabric_id", "/fabric"])
        .field("vlan", &["/vid"])
        .custom("primary_rack_controller", rack("primary_rack_controller"))
        .custom("secondary_rack_controller", rack("secondary_rack_controller"))
        .custom("relay_vlan", |dhcp, object| {
            object["relay_vlan"]["id"].as_u64().unwrap_or(0) == dhcp["relay_vlan"]
        })
        .unreadable(&["ip_ranges", "subnets"])
        .drift("primary_rack_controller", "dhcp_on", |_| "false".to_owned())
        .drift("relay_vlan", "relay_vlan", |_| String::new())
        .settings_only()
}

/// The VLAN with its racks, as long as it is served or relayed.
fn read_dhcp(maas: &Reader, dhcp: &Resource) -> Option<Value> {
    let mut vlan = maas.find(&format!("fabrics/{}/", dhcp.id().replace('/', "/vlans/")))?;
    for role in ["primary_rack", "secondary_rack"] {
        let rack = vlan[role].as_str().and_then(|id| maas.find(&format!("rackcontrollers/{id}/")));
        vlan[format!("{role}_controller")] = rack.unwrap_or_default();
    }
    (vlan["dhcp_on"] == true || !vlan["relay_vlan"].is_null()).then_some(vlan)
}

fn subnet() -> Kind {
    Kind::new(&["maas_subnet"], read_subnet)
        .same(&[
            "cidr",
            "description",
            "gateway_ip",
            "managed",
            "active_discovery",
            "disabled_boot_architectures",
            "allow_dns",
            "allow_proxy",
            "rdns_mode",
        ])
        .field("fabric", &["/vlan/fabric_id", "/vlan/fabric"])
        .field("vlan", &["/vlan/id", "/vlan/vid"])
        .field("vid", &["/vlan/vid"])
        .custom("name", |subnet, object| {
            subnet["name"] == object["name"]
                || subnet["name"] == "" && object["name"] == object["cidr"]
        })
        .custom("dns_servers", |subnet, object| {
            let (ours, theirs) = (items(&subnet["dns_servers"]), items(&object["dns_servers"]));
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(our, their)| equal(our, their))
        })
        .custom("ip_ranges", |subnet, object| {
            let same = |ours: &Value, theirs: &Value| {
                ["id", "type", "start_ip", "end_ip"]
                    .iter()
                    .all(|field| equal(&ours[field], &theirs[field]))
            };
            items(&subnet["ip_ranges"])
                .iter()
                .all(|ours| items(&object["ip_ranges"]).iter().any(|theirs| same(ours, theirs)))
        })
        .unreadable(&["ip_ranges"])
        .defaults(&["allow_proxy"])
        .drift("allow_proxy", "allow_proxy", negated)
        .drift("active_discovery", "active_discovery", negated)
}

fn read_subnet(maas: &Reader, subnet: &Resource) -> Option<Value> {
    let mut object = maas.find(&format!("subnets/{}/", subnet.id()))?;
    if !items(&subnet["ip_ranges"]).is_empty() {
        let all = maas.find("ipranges/")?;
        object["ip_ranges"] = items(&all)
            .iter()
            .filter(|range| range["subnet"]["id"] == object["id"])
            .cloned()
            .collect();
    }
    Some(object)
}

fn iprange() -> Kind {
    Kind::new(&["maas_iprange", "maas_subnet_ip_range"], |maas, range| {
        maas.find(&format!("ipranges/{}/", range.id()))
    })
    .same(&["type", "start_ip", "end_ip", "comment"])
    .field("subnet", &["/subnet/id", "/subnet/cidr", "/subnet/name"])
    .custom("size", |range, object| {
        let number = |field: &str| match text(&object[field]).parse() {
            Ok(IpAddr::V4(address)) => u128::from(address.to_bits()),
            Ok(IpAddr::V6(address)) => address.to_bits(),
            Err(error) => panic!("{field} of {object}: {error}"),
        };
        (number("end_ip") - number("start_ip") + 1).to_string() == range.text("size")
    })
    .unreadable(&["size", "replace_overlapping"])
    .drift("comment", "comment", reworded)
    .drift_by("end_ip", |api, range, object| {
        api.send("PUT", &path(object), &[("end_ip", &range.text("start_ip"))]);
    })
}

fn space() -> Kind {
    Kind::new(&["maas_space"], |maas, space| maas.find(&format!("spaces/{}/", space.id())))
        .same(&["name"])
        .drift("name", "name", reworded)
}

fn dns_domain() -> Kind {
    Kind::new(&["maas_dns_domain"], |maas, domain| maas.find(&format!("domains/{}/", domain.id())))
        .same(&["authoritative", "is_default"])
        .custom("name", |domain, object| {
            object["name"] == domain.text("name").trim_end_matches('.')
        })
        .custom("ttl", |domain, object| object["ttl"].as_u64().unwrap_or(0) == domain["ttl"])
        .unreadable(&["forward_dns_servers"])
        .defaults(&["authoritative"])
        .drift("authoritative", "authoritative", negated)
}
