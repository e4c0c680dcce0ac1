//! All that MAAS holds, as lines without ids, so that two ways to one result can be compared.

use std::collections::BTreeMap;

use maas_harness::{Maas, Value, items, json, text};

/// Each fact, and how often MAAS holds it. A duplicate object counts twice.
#[derive(Default)]
pub struct Picture(BTreeMap<String, usize>);

/// The lists, and the fields of each item that count.
const LISTS: [(&str, &str); 9] = [
    ("fabrics/", "name"),
    ("spaces/", "name"),
    ("domains/", "name ttl authoritative"),
    ("tags/", "name"),
    ("zones/", "name description"),
    ("subnets/", "cidr name gateway_ip dns_servers managed vlan/fabric vlan/vid"),
    ("ipranges/", "type start_ip end_ip comment subnet/cidr"),
    ("ipaddresses/", "ip alloc_type_name"),
    ("dnsresourcerecords/", "fqdn rrtype rrdata ttl"),
];
const VLAN: &str = "fabric vid name mtu space dhcp_on primary_rack";
const MACHINE: &str = "status_name owner locked osystem distro_series hwe_kernel power_type \
                       architecture domain/name zone/name description";
const NIC: &str = "name type mac_address parents params vlan/fabric vlan/vid";

impl Picture {
    pub fn of(maas: &Maas) -> Self {
        let mut picture = Self::default();
        for (path, fields) in LISTS {
            for item in items(&maas.api.get(path)) {
                picture.add(path, item, fields);
                items(&item["vlans"]).iter().for_each(|vlan| picture.add(path, vlan, VLAN));
            }
        }
        for name in items(&maas.api.get("dnsresources/")) {
            let subject = format!("DNS {}", text(&name["fqdn"]));
            items(&name["ip_addresses"]).iter().for_each(|ip| picture.add(&subject, ip, "ip"));
        }
        let bmcs = maas.api.get("machines/?op=power_parameters");
        for machine in items(&maas.api.get("machines/")) {
            picture.add_machine(machine, &bmcs[text(&machine["system_id"])]);
        }
        picture
    }

    fn add_machine(&mut self, machine: &Value, bmc: &Value) {
        let host = text(&machine["hostname"]);
        self.add(&format!("{host} machine"), machine, MACHINE);
        self.add(&format!("{host} machine"), &json!({"bmc": bmc}), "bmc");
        for tag in items(&machine["tag_names"]) {
            self.add(&format!("{host} machine"), &json!({"tag": tag}), "tag");
        }
        for disk in items(&machine["blockdevice_set"]) {
            for volume in items(&disk["partitions"]).iter().chain([disk]) {
                self.add(&format!("{host} storage"), volume, "path size used_for");
            }
        }
        for nic in items(&machine["interface_set"]) {
            self.add(&format!("{host} interface"), nic, NIC);
            for link in items(&nic["links"]).iter().filter(|link| link["mode"] != "link_up") {
                let subject = format!("{host} link {}", text(&nic["name"]));
                self.add(&subject, link, "mode subnet/cidr ip_address");
            }
        }
    }

    fn add(&mut self, subject: &str, object: &Value, fields: &str) {
        let show = |field: &str| {
            let value = object.pointer(&format!("/{field}")).unwrap_or(&Value::Null);
            format!(" {field}={}", text(value))
        };
        let line = format!("{subject}:{}", fields.split(' ').map(show).collect::<String>());
        *self.0.entry(line).or_default() += 1;
    }

    fn count(&self, line: &str) -> usize {
        self.0.get(line).copied().unwrap_or_default()
    }

    /// How this differs from `wanted`.
    pub fn differences(&self, wanted: &Self) -> Vec<String> {
        let surplus = |more: &Self, less: &Self, word: &str| -> Vec<String> {
            let lines = more.0.iter().filter(|(line, count)| **count > less.count(line));
            lines.map(|(line, _)| format!("{word} {line}")).collect()
        };
        [surplus(wanted, self, "MAAS lacks"), surplus(self, wanted, "MAAS also has")].concat()
    }

    /// What is missing half-way, although it is there both at the start and at the end.
    pub fn losses(&self, start: &Self, end: &Self) -> Vec<String> {
        let lasting = start.0.keys().filter(|line| end.count(line) > 0);
        lasting.filter(|line| self.count(line) == 0).map(|line| format!("lost {line}")).collect()
    }
}
