//! What MAAS holds, as tables. Everything here is read from its API, not from Terraform's state.

use maas_harness::{Api, Value, items, text};

pub fn networks(api: &Api) -> String {
    let (fabrics, subnets, ranges) =
        (api.get("fabrics/"), api.get("subnets/"), api.get("ipranges/"));
    let mut rows =
        vec![["FABRIC", "VID", "NAME", "MTU", "DHCP", "SUBNETS", "RANGES"].map(str::to_owned)];
    let mut vlans: Vec<&Value> =
        items(&fabrics).iter().flat_map(|fabric| items(&fabric["vlans"])).collect();
    vlans.retain(|vlan| vlan["vid"] != 0);
    vlans.sort_by_key(|vlan| vlan["vid"].as_u64());
    for vlan in vlans {
        let cidrs = items(&subnets).iter().filter(|subnet| subnet["vlan"]["id"] == vlan["id"]);
        let ranges =
            items(&ranges).iter().filter(|range| range["subnet"]["vlan"]["id"] == vlan["id"]);
        let span = |range: &Value| {
            let end = text(&range["end_ip"]);
            format!(
                "{} {}-{}",
                text(&range["type"]),
                text(&range["start_ip"]),
                end.rsplit('.').next().unwrap_or(&end)
            )
        };
        rows.push([
            text(&vlan["fabric"]),
            text(&vlan["vid"]),
            text(&vlan["name"]),
            text(&vlan["mtu"]),
            if vlan["dhcp_on"] == true { "on" } else { "" }.to_owned(),
            list(cidrs.map(|subnet| text(&subnet["cidr"]))),
            list(ranges.map(span)),
        ]);
    }
    align(&rows)
}

pub fn hosts(api: &Api) -> String {
    let (machines, power) = (api.get("machines/"), api.get("machines/?op=power_parameters"));
    let mut machines: Vec<&Value> = items(&machines).iter().collect();
    machines.sort_by_key(|machine| text(&machine["hostname"]));
    let mut rows = vec![
        ["HOST", "STATUS", "POWER", "INTERFACE", "BOND", "VID", "TAGGED", "MTU", "ADDRESSES"]
            .map(str::to_owned),
    ];
    for machine in machines {
        let bmc = text(&power[text(&machine["system_id"])]["power_address"]);
        let mut host = [
            text(&machine["hostname"]),
            text(&machine["status_name"]),
            format!("{} {bmc}", text(&machine["power_type"])),
        ];
        let all = items(&machine["interface_set"]);
        let children = |parent: &Value, kind: &str| -> Vec<&Value> {
            all.iter()
                .filter(|child| {
                    child["type"] == kind && items(&child["parents"]).contains(&parent["name"])
                })
                .collect()
        };
        for port in
            all.iter().filter(|port| port["type"] != "vlan" && children(port, "bond").is_empty())
        {
            let [hostname, status, power] = std::mem::take(&mut host);
            let tagged = children(port, "vlan");
            let links =
                tagged.iter().chain([&port]).flat_map(|interface| items(&interface["links"]));
            let members = items(&port["parents"]).iter().map(text).collect::<Vec<_>>().join("+");
            rows.push([
                hostname,
                status,
                power,
                text(&port["name"]),
                format!("{members} {}", text(&port["params"]["bond_mode"])),
                text(&port["vlan"]["vid"]),
                list(tagged.iter().map(|child| text(&child["vlan"]["vid"]))),
                text(&port["effective_mtu"]),
                list(links.filter_map(|link| link["ip_address"].as_str().map(str::to_owned))),
            ]);
        }
    }
    align(&rows)
}

fn list(values: impl Iterator<Item = String>) -> String {
    let mut values: Vec<String> = values.collect();
    values.sort();
    values.join(", ")
}

pub fn align<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
