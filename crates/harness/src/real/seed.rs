//! Gives an empty MAAS with stand-in hardware the machines that the sandbox starts with.

use serde_json::json;

use crate::{Sandbox, items, text};

pub(super) const MOST_MACHINES: usize = 64;
const ZONES: [&str; 3] = ["zone-a", "zone-b", "zone-c"];
const SUBNET: &str = "10.20.0.0/16";

/// Registers and commissions the machines.
pub(super) fn machines(relay: &Sandbox, count: usize) {
    if count == 0 {
        return;
    }
    relay.control("POST", "settings", json!({"hardware": "manual"}));
    for zone in ZONES {
        relay.admin.post("zones/", &[("name", zone)]);
    }
    let subnet = relay.admin.post("subnets/", &[("cidr", SUBNET), ("gateway_ip", "10.20.0.1")]);
    let vlan = text(&subnet["vlan"]["id"]);
    (1..=count as u8).for_each(|number| machine(relay, number, &vlan));
}

fn machine(relay: &Sandbox, number: u8, vlan: &str) {
    let api = &relay.admin;
    let (hostname, bmc) = (format!("node-{number:04}"), format!("10.254.0.{}", 70 + number));
    let macs = [0, 1, 2].map(|nic| format!("52:54:01:00:{number:02x}:0{nic}"));
    let mut form = vec![
        ("hostname", hostname.as_str()),
        ("architecture", "amd64/generic"),
        ("zone", ZONES[usize::from(number - 1) % ZONES.len()]),
        ("power_type", "ipmi"),
        ("power_parameters_power_address", &bmc),
        ("power_parameters_power_user", "maas"),
        ("power_parameters_power_pass", "sandbox"),
        ("commission", "false"),
    ];
    form.extend(macs.iter().map(|mac| ("mac_addresses", mac.as_str())));
    let machine = api.post("machines/", &form);
    let system_id = text(&machine["system_id"]);
    let node = format!("nodes/{system_id}");
    for nic in items(&machine["interface_set"]) {
        api.put(&format!("{node}/interfaces/{}/", nic["id"]), &[("vlan", vlan)]);
    }
    api.post(&format!("machines/{system_id}/?op=commission"), &[]);
    relay.hardware(&[&system_id, "commissioned"]);
    let machine = api.wait_for_status(&system_id, "Ready");

    let link = format!("{node}/interfaces/{}/?op=link_subnet", machine["boot_interface"]["id"]);
    api.post(&link, &[("mode", "AUTO"), ("subnet", SUBNET), ("force", "true")]);
}
