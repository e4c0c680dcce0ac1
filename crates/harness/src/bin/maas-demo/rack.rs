//! `make demo-rack`: applies examples/rack, and shows each host's wiring and disks.

use maas_harness::{Maas, Value, items, rack, text};

use crate::output::{check, claim, heading, report};
use crate::table::align;

pub fn demonstrate(maas: &Maas) -> Result<(), String> {
    let workspace = &rack::workspace(maas);
    heading("1. Apply examples/rack: five new servers, from the sheet that came with them");
    report(maas, || workspace.apply())?;
    let hosts = rack::HOSTS.map(|(hostname, _)| maas.api.machine(hostname));
    print!("\n{}\n{}", wiring(&hosts), disks(&hosts));

    heading("2. Plan again");
    let is_settled = report(maas, || workspace.plan())?.changes().is_empty();

    heading("3. Check");
    let state = workspace.state();
    let of_hosts = state.managed().filter(|it| it.address.starts_with("module.rack."));
    let is_deployed = rack::HOSTS.into_iter().all(|host| rack::is_deployed(maas, host));
    check(&[
        claim("Each host is Deployed, with the address in its row", is_deployed),
        claim("A host takes two resources", of_hosts.count() == 2 * hosts.len()),
        claim("The second plan is empty", is_settled),
        claim("The BMC password is not in the state", !state.raw.contains(rack::BMC_PASSWORD)),
    ])
}

fn words(values: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(values.into_iter().filter(|word| !word.is_empty())).join(" ")
}

fn wiring(hosts: &[Value]) -> String {
    let mut rows = vec![["HOST", "INTERFACE", "IS", "VID", "ADDRESSES"].map(str::to_owned)];
    for host in hosts {
        let mut hostname = text(&host["hostname"]);
        let mut interfaces = Vec::from_iter(items(&host["interface_set"]));
        interfaces.sort_by_key(|interface| interface["id"].as_u64());
        for interface in interfaces {
            let parents = words(items(&interface["parents"]).iter().map(text));
            let kind = match text(&interface["type"]).as_str() {
                "physical" => format!("{} Mbit/s port", interface["interface_speed"]),
                "bond" => format!("{} bond of {parents}", text(&interface["params"]["bond_mode"])),
                other => format!("{other} on {parents}"),
            };
            rows.push([
                std::mem::take(&mut hostname),
                text(&interface["name"]),
                kind,
                text(&interface["vlan"]["vid"]),
                words(items(&interface["links"]).iter().map(|link| text(&link["ip_address"]))),
            ]);
        }
    }
    align(&rows)
}

fn disks(hosts: &[Value]) -> String {
    let mut rows = vec![["HOST", "DEVICE", "GB", "TAGS", "HOLDS"].map(str::to_owned)];
    let contents = |device: &Value| {
        words(["fstype", "mount_point"].map(|key| text(&device["filesystem"][key])))
    };
    for host in hosts {
        let mut hostname = text(&host["hostname"]);
        for device in items(&host["blockdevice_set"]) {
            let parts = items(&device["partitions"]).iter().chain([device]).map(contents);
            let holds = Vec::from_iter(parts.filter(|part| !part.is_empty())).join(", ");
            rows.push([
                std::mem::take(&mut hostname),
                text(&device["name"]),
                (device["size"].as_u64().unwrap_or(0) / 1_000_000_000).to_string(),
                words(items(&device["tags"]).iter().map(text)),
                if holds.is_empty() { "nothing".to_owned() } else { holds },
            ]);
        }
    }
    align(&rows)
}
