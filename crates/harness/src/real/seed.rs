//! Gives an empty MAAS with stand-in hardware the machines that the sandbox starts with.

use super::{Settings, hardware};
use crate::{Names, items, text};

const ZONES: [&str; 3] = ["zone-a", "zone-b", "zone-c"];
const SUBNET: &str = "10.20.0.0/16";

/// Registers and commissions the machines, and gives their system ids.
pub(super) fn machines(settings: &Settings, names: &Names, count: usize) -> Vec<String> {
    assert!(count <= 64, "a test on a real MAAS can have 64 machines");
    if count == 0 {
        return Vec::new();
    }
    for zone in ZONES {
        settings.api.post("zones/", &[("name", zone)]);
    }
    let subnet = settings.api.post("subnets/", &[("cidr", SUBNET), ("gateway_ip", "10.20.0.1")]);
    let vlan = text(&subnet["vlan"]["id"]);
    (1..=count as u8).map(|number| machine(settings, names, number, &vlan)).collect()
}

fn machine(settings: &Settings, names: &Names, number: u8, vlan: &str) -> String {
    let api = &settings.api;
    let (hostname, bmc) = (format!("node-{number:04}"), names.bmc(255 - number));
    let macs = [0, 1, 2].map(|nic| format!("52:54:01:00:{number:02x}:0{nic}"));
    let mut form = vec![
        ("hostname", hostname.as_str()),
        ("architecture", "amd64/generic"),
        ("zone", ZONES[usize::from(number - 1) % ZONES.len()]),
        ("power_type", "ipmi"),
        ("power_parameters_power_address", &bmc),
        ("power_parameters_power_user", "admin"),
        ("power_parameters_power_pass", "secret"),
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
    hardware::report(settings, &[&system_id, "commissioned"]).expect("commission a machine");
    let machine = api.wait_for_status(&system_id, "Ready");

    let link = format!("{node}/interfaces/{}/?op=link_subnet", machine["boot_interface"]["id"]);
    api.post(&link, &[("mode", "AUTO"), ("subnet", SUBNET), ("force", "true")]);
    if items(&machine["blockdevice_set"]).len() < 2 {
        let disk = [("name", "sdb"), ("size", "100000000000"), ("block_size", "512")];
        let identity = [("model", "Disk"), ("serial", hostname.as_str())];
        api.post(&format!("{node}/blockdevices/"), &[&disk[..], &identity].concat());
    }
    system_id
}
