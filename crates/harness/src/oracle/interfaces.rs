//! Network interfaces and their links.

use serde_json::Value;

use super::kind::{equal, lowered, reworded};
use super::{Kind, OnDestroy, Reader};
use crate::api::path;
use crate::{Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![physical(), bond(), vlan(), bridge(), link()]
}

/// What every type of interface has.
fn interface(names: &'static [&'static str]) -> Kind {
    Kind::new(names, read_interface)
        .same(&["name", "tags"])
        .custom("mtu", |interface, object| {
            // MAAS raises an unset MTU when a child needs more, after the parent was recorded.
            let (ours, theirs) = (&interface["mtu"], &object["params"]["mtu"]);
            let has_children = !items(&object["children"]).is_empty();
            *ours == theirs.as_u64().unwrap_or(0)
                || theirs.is_null() && *ours == object["effective_mtu"]
                || has_children && object["type"] == "physical"
        })
        .import_id(|interface, object| format!("{}:{}", text(&object["system_id"]), interface.id()))
        .fixed_if(|maas, interface, attribute| {
            let machine = maas.machine_of(interface).unwrap_or_default();
            // MAAS ignores the MTU of a running machine's interface.
            machine["locked"] == true
                || attribute == "mtu"
                    && (machine["status_name"] == "Deployed" || interface["mtu"] == 0)
        })
        .drift("mtu", "mtu", lowered)
        .drift("name", "name", reworded)
}

fn physical() -> Kind {
    interface(&["maas_interface_physical", "maas_network_interface_physical"])
        .same(&["mac_address", "link_speed", "link_connected"])
        .custom("vlan", |nic, object| {
            on_vlan(nic, object) || !items(&object["children"]).is_empty()
        })
        .import_id(|nic, object| format!("{}/{}", text(&object["system_id"]), nic.id()))
        .never_removed()
        .on_destroy(OnDestroy::by_ownership)
}

fn bond() -> Kind {
    interface(&["maas_interface_bond", "maas_network_interface_bond"])
        .same(&["mac_address", "link_speed", "link_connected"])
        .custom("vlan", on_vlan)
        .custom("parents", |bond, object| has_parents(items(&bond["parents"]), object))
        .field("bond_mode", &["/params/bond_mode"])
        .field("bond_miimon", &["/params/bond_miimon"])
        .field("bond_updelay", &["/params/bond_updelay"])
        .field("bond_downdelay", &["/params/bond_downdelay"])
        .field("bond_lacp_rate", &["/params/bond_lacp_rate"])
        .field("bond_num_grat_arp", &["/params/bond_num_grat_arp"])
        .field("bond_xmit_hash_policy", &["/params/bond_xmit_hash_policy"])
        .custom("accept_ra", accepts_ra)
}

fn vlan() -> Kind {
    interface(&["maas_interface_vlan", "maas_network_interface_vlan"])
        .custom("parent", has_parent)
        .field("fabric", &["/vlan/fabric_id", "/vlan/fabric"])
        .field("vlan", &["/vlan/id", "/vlan/vid"])
        .field("vid", &["/vlan/vid"])
        .custom("accept_ra", accepts_ra)
}

fn bridge() -> Kind {
    interface(&["maas_interface_bridge", "maas_network_interface_bridge"])
        .same(&["mac_address"])
        .custom("vlan", on_vlan)
        .custom("parent", has_parent)
        .field("bridge_type", &["/params/bridge_type"])
        .field("bridge_stp", &["/params/bridge_stp"])
        .field("bridge_fd", &["/params/bridge_fd"])
        .custom("accept_ra", accepts_ra)
}

fn link() -> Kind {
    Kind::new(&["maas_interface_link", "maas_network_interface_link"], read_link)
        .field("network_interface", &["/interface/id", "/interface/name", "/interface/mac_address"])
        .field("subnet", &["/subnet/id", "/subnet/cidr", "/subnet/name"])
        .custom("mode", |link, object| {
            link.text("mode").eq_ignore_ascii_case(&text(&object["mode"]))
        })
        // An AUTO link gets its address at deployment, after it was recorded.
        .custom("ip_address", |link, object| {
            object["mode"] != "static" || equal(&link["ip_address"], &object["ip_address"])
        })
        .custom("default_gateway", |link, object| {
            link["default_gateway"] == false || object["is_gateway"] == true
        })
        .import_id(|link, object| {
            let interface = &object["interface"];
            format!("{}/{}/{}", text(&interface["system_id"]), interface["id"], link.id())
        })
        .unreadable(&["default_gateway", "supersedes"])
        .remove_by(|api, link, object| {
            api.send(
                "POST",
                &format!("{}?op=unlink_subnet", path(&object["interface"])),
                &[("id", &link.id())],
            );
        })
}

/// The interface, with its parents in full under `parent_set`.
fn read_interface(maas: &Reader, interface: &Resource) -> Option<Value> {
    let machine = match interface["device"].is_string() {
        true => maas.find(&format!("devices/{}/", interface.text("machine")))?,
        false => maas.machine_of(interface)?,
    };
    let all = items(&machine["interface_set"]);
    let mut object = all.iter().find(|object| equal(&object["id"], &interface["id"]))?.clone();
    object["parent_set"] = all
        .iter()
        .filter(|other| items(&object["parents"]).contains(&other["name"]))
        .cloned()
        .collect();
    Some(object)
}

/// The link, with its `interface` and `is_gateway`.
fn read_link(maas: &Reader, link: &Resource) -> Option<Value> {
    let device = link.text("device");
    let node = if device.is_empty() {
        maas.machine_of(link)?
    } else {
        let is_it = |node: &&Value| {
            ["system_id", "hostname", "fqdn"].iter().any(|field| node[field] == device)
        };
        items(&maas.find("devices/")?).iter().find(is_it)?.clone()
    };
    items(&node["interface_set"]).iter().find_map(|interface| {
        let mut object = items(&interface["links"])
            .iter()
            .find(|object| equal(&object["id"], &link["id"]))?
            .clone();
        let is_gateway = ["ipv4", "ipv6"]
            .iter()
            .any(|family| node["default_gateways"][family]["link_id"] == object["id"]);
        object["is_gateway"] = (is_gateway || !device.is_empty()).into();
        object["interface"] = interface.clone();
        Some(object)
    })
}

fn on_vlan(interface: &Resource, object: &Value) -> bool {
    object["vlan"]["id"].as_u64().unwrap_or(0).to_string() == interface.text("vlan")
}

fn accepts_ra(interface: &Resource, object: &Value) -> bool {
    let stored = ["accept_ra", "accept-ra"].iter().any(|key| object["params"][key] == true);
    interface["accept_ra"] == stored
}

fn has_parent(interface: &Resource, object: &Value) -> bool {
    has_parents(std::slice::from_ref(&interface["parent"]), object)
}

fn has_parents(references: &[Value], object: &Value) -> bool {
    let parents = items(&object["parent_set"]);
    let is_named = |parent: &Value| {
        references.iter().any(|reference| {
            ["id", "name", "mac_address"].iter().any(|field| equal(reference, &parent[field]))
        })
    };
    parents.len() == references.len() && parents.iter().all(is_named)
}
