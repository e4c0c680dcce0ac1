//! A machine's whole network.

use serde_json::Value;

use super::kind::{equal, subset, unwrapped};
use super::{Kind, OnDestroy};
use crate::{items, text};

/// Each map, with the type of its interfaces.
const MAPS: [(&str, &str); 4] =
    [("ethernets", "physical"), ("bonds", "bond"), ("vlans", "vlan"), ("bridges", "bridge")];

pub(super) fn kinds() -> Vec<Kind> {
    let network = Kind::new(&["maas_machine_network"], |maas, network| maas.machine_of(network));
    let network = MAPS.into_iter().fold(network, |network, (map, kind)| {
        network.custom(map, move |resource, machine| has_all(&resource[map], kind, machine))
    });
    let network = network.custom("interfaces", |resource, machine| {
        entries(&resource["interfaces"]).all(|(key, built)| {
            let held = named(machine, key);
            equal(&built["id"], &held["id"])
                && built["mac_address"] == held["mac_address"]
                && built["vlan"] == held["vlan"]["id"].as_u64().unwrap_or(0)
        })
    });
    vec![network.settings_only().unreadable(&["removes"]).on_destroy(|_| OnDestroy::Stays)]
}

/// For the `network` of an instance.
pub(super) fn has_network(network: &Value, machine: &Value) -> bool {
    MAPS.iter().all(|(map, kind)| has_all(&unwrapped(network)[map], kind, machine))
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten().filter(|(_, entry)| !entry.is_null())
}

fn named<'a>(machine: &'a Value, name: &str) -> &'a Value {
    items(&machine["interface_set"]).iter().find(|one| one["name"] == name).unwrap_or(&Value::Null)
}

/// Whether the machine has each entry of the map, and, NICs aside, no other interface of its type.
fn has_all(map: &Value, kind: &str, machine: &Value) -> bool {
    let map = unwrapped(map);
    let held = items(&machine["interface_set"]).iter().filter(|one| one["type"] == kind);
    (kind == "physical" || held.count() == entries(map).count())
        && entries(map).all(|(key, entry)| {
            let held = named(machine, key);
            held["type"] == kind && has_settings(entry, held) && has_links(entry, held, machine)
        })
}

fn has_settings(entry: &Value, held: &Value) -> bool {
    entries(entry).all(|(argument, ours)| match argument.as_str() {
        "interfaces" => equal(ours, &held["parents"]),
        "link" => items(&held["parents"]) == [ours.clone()],
        "id" | "vid" => equal(ours, &held["vlan"]["vid"]),
        "fabric" => ["fabric", "fabric_id"].iter().any(|field| equal(ours, &held["vlan"][field])),
        "mtu" => equal(ours, &held["params"]["mtu"].as_u64().unwrap_or(0).into()),
        "mode" => equal(ours, &held["params"]["bond_mode"]),
        "accept_ra" => {
            *ours == ["accept_ra", "accept-ra"].iter().any(|it| held["params"][it] == true)
        }
        "tags" | "mac_address" | "link_speed" | "link_connected" => equal(ours, &held[argument]),
        "match" | "addresses" | "auto" | "dhcp" | "default_gateway" => true,
        _ => equal(ours, &held["params"][argument]),
    })
}

fn has_links(entry: &Value, held: &Value, machine: &Value) -> bool {
    let links =
        |mode: &'static str| items(&held["links"]).iter().filter(move |it| it["mode"] == mode);
    let bare = |address: &Value| text(address).split('/').next().map(str::to_owned);
    let ours = Value::from_iter(items(&entry["addresses"]).iter().filter_map(bare));
    let theirs = Value::from_iter(links("static").map(|link| link["ip_address"].clone()));
    let names =
        links("auto").flat_map(|it| ["id", "cidr", "name"].map(|f| it["subnet"][f].clone()));
    let is_gateway = |link: &Value| {
        ["ipv4", "ipv6"].iter().any(|it| machine["default_gateways"][it]["link_id"] == link["id"])
    };
    equal(&ours, &theirs)
        && subset(&entry["auto"], &names.collect())
        && items(&entry["auto"]).len() == links("auto").count()
        && (entry["dhcp"] == true) == (links("dhcp").count() == 1)
        && (entry["default_gateway"] != true || items(&held["links"]).iter().any(is_gateway))
}
