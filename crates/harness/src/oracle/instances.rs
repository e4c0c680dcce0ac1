//! Deployed machines, DNS records and reserved addresses.

use serde_json::Value;

use super::kind::{equal, lowered, subset};
use super::machine_network::has_network;
use super::machine_storage::{has_storage, with_arrays};
use super::{Kind, Reader};
use crate::api::path;
use crate::{Resource, items, text};

pub(super) fn kinds() -> Vec<Kind> {
    vec![instance(), dns_record(), ip_address()]
}

fn held_machine(maas: &Reader, instance: &Resource) -> Option<Value> {
    let (id, agent_name) = (instance.id(), &instance["agent_name"]);
    if agent_name.is_null() {
        return maas.machine(&id).filter(|machine| machine["status_name"] == "Deployed");
    }
    let held = maas.find(&format!("machines/?id={id}&agent_name={}", text(agent_name)))?;
    items(&held).first().cloned()
}

fn instance() -> Kind {
    Kind::new(&["maas_instance"], |maas, instance| {
        let machine = held_machine(maas, instance)?;
        if instance["storage"].is_null() { Some(machine) } else { with_arrays(maas, machine) }
    })
    .same(&["hostname", "owner"])
    .field("status", &["/status_name"])
    .field("domain", &["/domain/name", "/domain/id"])
    .custom("tags_to_add", |instance, machine| {
        subset(&instance["tags_to_add"], &machine["tag_names"])
    })
    .custom("network", |instance, machine| has_network(&instance["network"], machine))
    .custom("storage", has_storage)
    .unreadable(&["allocate_params", "deploy_params", "network_interfaces", "release_params"])
    .unreadable(&["tags_to_add", "network", "storage", "commission", "reinstall"])
    .drift("hostname", "hostname", |hostname| format!("x{}", text(hostname)))
    // A release behind Terraform's back plans a replacement, which has tests of its own.
    .settings_only()
}

fn holds_addresses(record: &Resource) -> bool {
    record.text("type").starts_with('A')
}

/// The data as it is, as a full name, and as one quoted string.
fn zone_file_forms(data: &str) -> [String; 3] {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        128.. => format!("\\{byte}"),
        _ => char::from(byte).to_string(),
    };
    [
        data.into(),
        format!("{data}."),
        format!("\"{}\"", String::from_iter(data.bytes().map(escape))),
    ]
}

fn dns_record() -> Kind {
    Kind::new(&["maas_dns_record"], read_record)
        .custom("ttl", |record, object| record["ttl"] == object["ttl"].as_i64().unwrap_or(0))
        .custom("fqdn", |record, object| {
            record.text("fqdn").trim_end_matches('.').eq_ignore_ascii_case(&text(&object["fqdn"]))
        })
        .custom("data", |record, object| match holds_addresses(record) {
            true => equal(&record.text("data").split_whitespace().collect(), &object["addresses"]),
            false => zone_file_forms(&record.text("data")).contains(&text(&object["rrdata"])),
        })
        .import_id(|record, _| format!("{}:{}", record.text("type"), record.id()))
        .drift_by("ttl", |api, record, object| {
            let all = items(&object["ip_addresses"]).iter().map(|held| text(&held["ip"]));
            let (all, ttl) = (all.collect::<Vec<_>>().join(" "), lowered(&record["ttl"]));
            let form = [("ttl", &*ttl), ("address_ttl", &ttl), ("ip_addresses", &all)];
            api.send("PUT", &path(object), &form);
        })
        // Deleting a name would take other resources' records along.
        .remove_by(|api, record, object| {
            if !holds_addresses(record) {
                api.delete(&path(object));
            }
        })
}

/// An address record is the addresses of its family, and is gone when there are none.
fn read_record(maas: &Reader, record: &Resource) -> Option<Value> {
    if !holds_addresses(record) {
        return maas.find(&format!("dnsresourcerecords/{}/", record.id()));
    }
    let mut name = maas.find(&format!("dnsresources/{}/", record.id()))?;
    let is_its = |ip: &String| match &*record.text("type") {
        "A" => ip.contains('.'),
        "AAAA" => ip.contains(':'),
        _ => !ip.is_empty(),
    };
    let addresses = items(&name["ip_addresses"]).iter().map(|held| text(&held["ip"]));
    name["addresses"] = addresses.filter(is_its).collect();
    name["ttl"] = name["address_ttl"].clone();
    Some(name).filter(|name| !items(&name["addresses"]).is_empty())
}

fn ip_address() -> Kind {
    Kind::new(&["maas_ip_address"], |maas, address| {
        let own = maas.find(&format!("ipaddresses/?ip={}", address.id()))?;
        let mut reservation = items(&own).first()?.clone();
        let names = maas.find("dnsresources/")?;
        let has_it = |name: &&Value| {
            items(&name["ip_addresses"]).iter().any(|held| held["ip"] == reservation["ip"])
        };
        reservation["names"] =
            items(&names).iter().filter(has_it).map(|name| name["fqdn"].clone()).collect();
        Some(reservation)
    })
    .field("ip_address", &["/ip"])
    .field("subnet", &["/subnet/id", "/subnet/cidr", "/subnet/name"])
    .field("mac_address", &["/interface_set/0/mac_address"])
    .custom("hostname", |address, object| {
        let hostname = address.text("hostname");
        hostname.is_empty()
            || items(&object["names"]).iter().any(|n| text(n).starts_with(&hostname))
    })
    .unreadable(&["hostname"])
    .remove_by(|api, address, _| {
        api.send("POST", "ipaddresses/?op=release", &[("ip", &address.id())]);
    })
}
