//! What lab.yaml means, written out in full. The oracle only shows that MAAS matches the state.

use maas_harness::{Maas, Value, items, lab, text};

#[track_caller]
pub fn assert_site(maas: &Maas) {
    let fabrics = maas.api.get("fabrics/");
    let fabric =
        items(&fabrics).iter().find(|fabric| fabric["name"] == "lab").expect("the fabric lab");
    assert_eq!(
        rows(&fabric["vlans"], &["/vid", "/name", "/mtu", "/dhcp_on", "/space"]),
        [
            "0 untagged 1500 false undefined",
            "100 front 1500 true front",
            "200 back 9000 false back",
            "210 replication 9000 false undefined",
            "220 backup 9000 false undefined",
            "300 ipmi 1500 false undefined",
        ]
    );

    let subnets = maas.api.get("subnets/");
    let subnets = items(&subnets)
        .iter()
        .filter(|subnet| subnet["vlan"]["fabric"] == "lab")
        .cloned()
        .collect();
    assert_eq!(
        rows(
            &subnets,
            &["/cidr", "/vlan/vid", "/gateway_ip", "/managed", "/dns_servers/0", "/dns_servers/1"]
        ),
        [
            "192.0.2.0/24 100 192.0.2.1 true 192.0.2.53 192.0.2.54",
            "198.51.100.0/25 200 true 198.51.100.2",
            "198.51.100.128/25 210 true 192.0.2.53 192.0.2.54",
            "2001:db8:210::/64 210 true 192.0.2.53 192.0.2.54",
            "203.0.113.0/24 300 203.0.113.1 false 192.0.2.53 192.0.2.54",
        ]
    );
    assert_eq!(
        rows(&maas.api.get("ipranges/"), &["/type", "/start_ip", "/end_ip"]),
        [
            "dynamic 192.0.2.200 192.0.2.250",
            "reserved 192.0.2.2 192.0.2.9",
            "reserved 203.0.113.2 203.0.113.9"
        ]
    );
    assert_eq!(
        rows(&maas.api.get("domains/"), &["/name", "/authoritative"]),
        ["front.lab.example true", "ipmi.lab.example true", "maas true"]
    );
}

#[track_caller]
pub fn assert_hosts(maas: &Maas, bond_mtu: u32) {
    let (machines, power) =
        (maas.api.get("machines/"), maas.api.get("machines/?op=power_parameters"));
    assert_eq!(items(&machines).len(), 8);
    let assert_host = |hostname: &str, summary: &str, bmc: Option<&str>, interfaces: &[String]| {
        let host =
            items(&machines).iter().find(|host| host["hostname"] == hostname).expect(hostname);
        assert_eq!(
            row(host, &["/domain/name", "/architecture", "/power_type"]),
            format!("front.lab.example {summary}")
        );
        assert_eq!(
            row(
                &power[text(&host["system_id"])],
                &["/power_address", "/power_user", "/power_pass"]
            ),
            bmc.map_or(String::new(), |bmc| format!(
                "{bmc} {} {}",
                lab::BMC_USERNAME,
                lab::BMC_PASSWORD
            ))
        );
        let mut all = host["interface_set"].clone();
        for interface in all.as_array_mut().into_iter().flatten() {
            interface["addresses"] = rows(&interface["links"], &["/ip_address"]).concat().into();
            if interface["type"] != "bond" {
                interface["params"].take();
            }
        }
        let fields = [
            "/name",
            "/mac_address",
            "/vlan/vid",
            "/parents/0",
            "/parents/1",
            "/params/bond_mode",
            "/params/mtu",
            "/addresses",
        ];
        assert_eq!(rows(&all, &fields), interfaces, "{hostname}");
    };

    for n in 1..=6 {
        let [front, fast1, fast2] = ["a0", "b1", "b2"].map(|nic| format!("52:54:00:{nic}:00:0{n}"));
        let interfaces = [
            format!("bond0 {fast1} 200 eth1 eth2 802.3ad {bond_mtu}"),
            format!("bond0.210 {fast1} 210 bond0"),
            format!("bond0.220 {fast1} 220 bond0"),
            format!("eth0 {front} 100 192.0.2.2{n}"),
            format!("eth0.300 {front} 300 eth0"),
            format!("eth1 {fast1} 200"),
            format!("eth2 {fast2} 200"),
        ];
        assert_host(
            &format!("osd00{n}"),
            "amd64/generic ipmi",
            Some(&format!("203.0.113.2{n}")),
            &interfaces,
        );
    }
    assert_host(
        "arm001",
        "arm64/generic ipmi",
        Some("203.0.113.41"),
        &["eth0 52:54:00:a0:01:01 100 192.0.2.41".into()],
    );
    assert_host(
        "mon001",
        "amd64/generic manual",
        None,
        &["eth0 52:54:00:a0:02:01 100 192.0.2.42".into()],
    );
}

/// The values at these JSON pointers, without those that are missing or empty.
fn row(object: &Value, pointers: &[&str]) -> String {
    let values = pointers.iter().filter_map(|pointer| object.pointer(pointer)).map(text);
    values.filter(|value| !value.is_empty()).collect::<Vec<_>>().join(" ")
}

fn rows(list: &Value, pointers: &[&str]) -> Vec<String> {
    let mut rows: Vec<String> = items(list).iter().map(|object| row(object, pointers)).collect();
    rows.sort();
    rows
}
