//! All that MAAS holds, for comparing one moment with another.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{Api, items, text};

/// Each list, and the fields that name one of its items.
const LISTS: &[(&str, &[&str])] = &[
    ("boot-resources/", &["/name", "/architecture"]),
    ("boot-sources/", &["/url"]),
    ("boot-sources/1/selections/", &["/os", "/release"]),
    ("account/prefs/sshkeys/", &["/key", "/keysource"]),
    ("account/prefs/sslkeys/", &["/key"]),
    ("license-keys/", &["/osystem", "/distro_series"]),
    ("users/", &["/username"]),
    ("fabrics/", &["/name"]),
    ("spaces/", &["/name"]),
    ("subnets/", &["/cidr"]),
    ("ipranges/", &["/type", "/start_ip"]),
    ("static-routes/", &["/source/cidr", "/destination/cidr", "/gateway_ip"]),
    ("reservedips/", &["/ip"]),
    ("ipaddresses/?all=true", &["/ip"]),
    ("dhcp-snippets/", &["/name"]),
    ("domains/", &["/name"]),
    ("dnsresources/", &["/fqdn"]),
    ("dnsresourcerecords/", &["/fqdn", "/rrtype", "/rrdata"]),
    ("package-repositories/", &["/name"]),
    ("scripts/", &["/name"]),
    ("zones/", &["/name"]),
    ("resourcepools/", &["/name"]),
    ("tags/", &["/name"]),
    ("devices/", &["/hostname"]),
    ("machines/", &["/hostname"]),
    ("vm-hosts/", &["/name"]),
];

/// MAAS has no list of its settings, so these stand for them all.
const SETTINGS: [&str; 2] = ["ntp_servers", "vcenter_password"];

/// Fields that differ between two objects that were made alike, or that only count or repeat others.
const INCIDENTAL: &str = "id system_id resource_uri uuid created updated device_id fabric_id \
    resource_record_count status_message status_action physicalblockdevice_set virtualblockdevice_set \
    current_commissioning_result_id current_testing_result_id current_installation_result_id \
    link_id last_deployed subnets last_sync next_sync";

/// Fields whose object is described in a list of its own, and the field that names it.
const REFERENCES: [(&str, &[&str]); 10] = [
    ("vlan", &["/fabric", "/vid"]),
    ("relay_vlan", &["/fabric", "/vid"]),
    ("subnet", &["/cidr"]),
    ("source", &["/cidr"]),
    ("destination", &["/cidr"]),
    ("domain", &["/name"]),
    ("zone", &["/name"]),
    ("pool", &["/name"]),
    ("boot_disk", &["/name"]),
    ("boot_interface", &["/name"]),
];

/// What names an item of a list inside an object: the first of these that it has.
const ITEM_NAMES: [&[&str]; 5] =
    [&["/vid"], &["/name"], &["/path"], &["/mode", "/subnet/cidr", "/ip_address"], &["/ip"]];

/// Every field of every object, by a path of names. An object that was deleted and made again has
/// the same facts and another id.
#[derive(Clone, Default)]
pub struct World {
    facts: BTreeMap<String, String>,
    ids: BTreeMap<String, String>,
}

fn name(object: &Value, pointers: &[&str]) -> String {
    let part = |pointer: &&str| text(object.pointer(pointer).unwrap_or(&Value::Null));
    pointers.iter().map(part).collect::<Vec<_>>().join(" ")
}

impl World {
    pub fn of(api: &Api) -> World {
        let mut world = World::default();
        let bmcs = api.get("machines/?op=power_parameters");
        for (path, pointers) in LISTS.iter().copied() {
            for object in items(&api.find(path).unwrap_or_default()) {
                let mut object = object.clone();
                if path == "machines/" {
                    object["bmc"] = bmcs[text(&object["system_id"])].clone();
                }
                let list = path.split('/').next().unwrap_or(path);
                world.add(format!("{list}[{}]", name(&object, pointers)), &object);
            }
        }
        for name in SETTINGS {
            let value = api.get(&format!("maas/?op=get_config&name={name}"));
            world.add(format!("settings[{name}]"), &value);
        }
        // Each API key is random, and one that rotates shares its name with the next for a while.
        for token in items(&api.get("account/?op=list_authorisation_tokens")) {
            world.add(format!("tokens[{}]", text(&token["name"])), &"there".into());
        }
        world
    }

    fn add(&mut self, mut path: String, value: &Value) {
        match value {
            Value::Object(fields) => {
                while self.facts.contains_key(&path) {
                    path += " again";
                }
                self.facts.insert(path.clone(), "there".to_owned());
                // A deployment gives a link a new id, so the ids of links are not compared.
                let id = ["created", "id", "system_id"].iter().find_map(|id| fields.get(*id));
                let id = id.filter(|_| !fields.contains_key("mode"));
                self.ids.extend(id.map(|id| (path.clone(), text(id))));
                for (field, value) in fields {
                    let path = format!("{path}.{field}");
                    match REFERENCES.iter().find(|(reference, _)| reference == field) {
                        _ if INCIDENTAL.split(' ').any(|other| other == field) => {}
                        Some((_, pointers)) if value.is_object() => {
                            self.facts.insert(path, name(value, pointers));
                        }
                        _ => self.add(path, value),
                    }
                }
            }
            Value::Array(all) => {
                for item in all {
                    let pointers = ITEM_NAMES.iter().find(|it| item.pointer(it[0]).is_some());
                    let label = match item {
                        Value::Object(_) => pointers.map(|it| name(item, it)).unwrap_or_default(),
                        scalar => text(scalar),
                    };
                    self.add(format!("{path}[{label}]"), item);
                }
            }
            // MAAS shows a value that was cleared in other ways than one that was never set.
            scalar if text(scalar).is_empty() => {}
            scalar => drop(self.facts.insert(path, text(scalar))),
        }
    }

    /// Leaves out every fact whose path has this in it.
    pub fn without(mut self, parts: &[&str]) -> World {
        let is_kept = |path: &String| !parts.iter().any(|part| path.contains(part));
        self.facts.retain(|path, _| is_kept(path));
        self.ids.retain(|path, _| is_kept(path));
        self
    }

    /// How this differs from `wanted`, whatever the ids.
    pub fn differences(&self, wanted: &World) -> Vec<String> {
        let paths =
            self.facts.keys().chain(wanted.facts.keys().filter(|p| !self.facts.contains_key(*p)));
        let shown = |world: &World, path| world.facts.get(path).cloned().unwrap_or("absent".into());
        paths
            .filter(|path| self.facts.get(*path) != wanted.facts.get(*path))
            .map(|path| format!("{path} is {}, not {}", shown(self, path), shown(wanted, path)))
            .collect()
    }

    /// The objects of `earlier` that have been deleted and made again.
    pub fn remade_since(&self, earlier: &World) -> Vec<String> {
        let is_remade =
            |(path, id): &(&String, &String)| self.ids.get(*path).is_some_and(|now| now != *id);
        earlier
            .ids
            .iter()
            .filter(is_remade)
            .map(|(path, _)| format!("{path} was made anew"))
            .collect()
    }
}
