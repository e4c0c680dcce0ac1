//! What is refused, and that nothing is written first.

use maas_harness::allow_warnings;

use crate::*;

/// One resource for each case, on the machines in turn.
fn each(cases: &[(&str, &str)]) -> String {
    let resource = |(index, (arguments, _)): (usize, &(&str, &str))| {
        let (machine, arguments) = (format!("node-{:04}", index + 1), arguments.replace(';', "\n"));
        network(&arguments)
            .replace("node-0001", &machine)
            .replace("\"n\"", &format!("\"n{index}\""))
    };
    cases.iter().enumerate().map(resource).collect()
}

fn errors<'a>(cases: &[(&str, &'a str)]) -> Vec<(&'static str, &'a str)> {
    cases.iter().map(|(_, error)| ("", *error)).collect()
}

#[test]
fn a_misspelt_key_or_an_impossible_layout_does_not_validate() {
    let cases = [
        ("ethernet = {}", "Did you mean \"ethernets\""),
        ("ethernets = { a = { adresses = [] } }", "Did you mean `addresses`"),
        ("ethernets = { a = { match = { mac_adress = 1 } } }", "Did you mean `mac_address`"),
        ("bonds = { a = { interfaces = [], mod = 1 } }", "Did you mean `mode`"),
        ("vlans = { a = { link = \"b\", id = 1, dchp = true } }", "Did you mean `dhcp`"),
        ("bridges = { a = { interfaces = [], bridge_spt = 1 } }", "Did you mean `bridge_stp`"),
        (
            "bonds = { a = { interfaces = [], bond_mode = 1 } }",
            "\"bond_mode\". Did you mean `mode`",
        ),
        ("ethernets = { a = { match = { vendor = \"\" } } }", "An empty `vendor`"),
        (
            "ethernets = { a = {} }; vlans = { b = { link = \"a\", id = 1, vid = 2 } }",
            "cannot be on the VID 2",
        ),
        ("vlans = { a = { id = 1 } }", "`link` is required"),
        ("ethernets = { a = { addresses = [\"10.0.0.1/33\"] } }", "is not an address"),
        ("ethernets = { \"a b\" = {} }", "is not an interface name"),
        ("ethernets = { abcdefghijklmnop = {} }", "Linux takes 15"),
        ("ethernets = { a = {} }; bonds = { a = { interfaces = [] } }", "Another map has the key"),
        ("bonds = { a = { interfaces = [\"eth9\"] } }", "There is no key \"eth9\""),
        (
            "ethernets = { a = {}, b = {} }; bridges = { c = { interfaces = [\"a\", \"b\"] } }",
            "only one",
        ),
        (
            "ethernets = { a = { dhcp = true } }; bonds = { b = { interfaces = [\"a\"] } }",
            "part of b",
        ),
        (
            "vlans = { a = { link = \"b\", id = 1 } }; bridges = { b = { interfaces = [\"a\"] } }",
            "on itself",
        ),
        (
            "ethernets = { a = { mtu = 1500 } }; vlans = { b = { link = \"a\", id = 1, mtu = 9000 } }",
            "higher MTU",
        ),
        (
            "ethernets = { a = { addresses = [\"::1\"] }, b = { addresses = [\"0::1/64\"] } }",
            "has ::1 too",
        ),
        ("ethernets = { a = { default_gateway = true } }", "needs `addresses` or `auto`"),
    ];
    let maas = Setup::new().start_sandbox();
    let run = workspace(&maas, &each(&cases)).run(&["validate", "-json"]);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(report["error_count"], cases.len(), "{report:#}");
    for (_, error) in cases {
        let says = |it: &Value| text(&it["detail"]).contains(error);
        assert!(items(&report["diagnostics"]).iter().any(says), "no {error:?} in {report:#}");
    }
}

#[test]
fn the_whole_layout_is_checked_before_the_first_write() {
    allow_warnings(&["The match does not give one NIC", "The name is taken"]);
    let on_bond = |rest: &str| {
        format!(
            "ethernets = {{ a = {{ match = {{ name = \"eth1\" }} }} }}; bonds = {{ b = {{ interfaces = [\"a\"], {rest} }} }}"
        )
    };
    let cases = [
        (on_bond("addresses = [\"192.0.2.1\"]"), "No subnet in MAAS has 192.0.2.1"),
        (on_bond("addresses = [\"198.51.100.5/25\"]"), "another prefix length"),
        (on_bond("addresses = [\"198.51.100.5\", \"203.0.113.5\"]"), "must be on one VLAN"),
        (on_bond("addresses = [\"203.0.113.5\"], default_gateway = true"), "has a `gateway_ip`"),
        (on_bond("addresses = [\"198.51.100.205\"]"), "dynamic range"),
        (on_bond("addresses = [\"198.51.100.9\"]"), "is reserved"),
        (on_bond("addresses = [\"10.20.9.1\"]"), "is in use by node-0001"),
        (on_bond("vid = 7"), "has no such VLAN"),
        (on_bond("auto = [\"nowhere\"]"), "There is no subnet"),
        ("ethernets = { eth0 = { match = { name = \"eth1\" } } }".into(), "The name is taken"),
        (
            "ethernets = { a = { match = { boot = false } } }".into(),
            "Several NICs match a: eth1, eth2",
        ),
        ("ethernets = { a = { match = { vendor = \"nobody\" } } }".into(), "eth2: 52:54:"),
        ("ethernets = { a = { match = { boot = true } }, eth0 = {} }".into(), "both stand for"),
    ];
    let cases = Vec::from_iter(cases.iter().map(|(arguments, error)| (arguments.as_str(), *error)));
    let maas = site(Setup::new().machines(cases.len()));
    link(&maas, "eth2", "10.20.0.0/16", "10.20.9.1");
    maas.api.post("ipaddresses/?op=reserve", &[("ip", "198.51.100.9")]);
    let range = [("type", "dynamic"), ("start_ip", "198.51.100.200"), ("end_ip", "198.51.100.250")];
    maas.api.post("ipranges/", &range);
    let workspace = workspace(&maas, &each(&cases));
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_errors(&errors(&cases));
    assert!(!requests.iter().any(Request::is_write), "{requests:#?}");
}

#[test]
fn one_machine_has_one_manager() {
    let maas = one_machine();
    let second = network("").replace("\"n\"", "\"m\"").replace("node-0001", &maas.machines[0]);
    let workspace = workspace(&maas, &(network("") + &second));
    workspace.plan().assert_errors(&[("machine", "Two resources manage")]);

    workspace.config(&network("")).apply().assert_ok();
    workspace
        .config(&(network("") + &second))
        .plan()
        .assert_errors(&[("machine", "Two resources")]);
    let single = r#"resource "maas_interface_bridge" "b" {
          machine = "node-0001"
          parent  = "eth1"
        }"#;
    workspace
        .config(&(network("") + single))
        .plan()
        .assert_errors(&[("machine", "both as a whole")]);
}
