//! The `netplan` of `maas_machine_network`.

use maas_harness::Action::{Create, Update};
use maas_harness::{Setup, Value, Workspace, items, json, text};

const NETWORK: &str = "maas_machine_network.a";

fn parse(netplan: &Value) -> Value {
    serde_norway::from_str::<Value>(&text(netplan)).unwrap()["network"].take()
}

#[test]
fn the_recorded_layouts_give_what_a_real_maas_wrote() {
    let maas = Setup::new().machines(6).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(include_str!("recorded.tf")).apply().assert_ok();

    // The recorded DHCP link names its subnet, which limits it to IPv4, and `dhcp = true` names none.
    let machine = maas.api.machine("node-0002");
    let [eth0, eth1, ..] = items(&machine["interface_set"]) else { panic!("{machine}") };
    let path = format!("nodes/{}/interfaces/{}/", text(&machine["system_id"]), eth1["id"]);
    let (link, subnet) = (text(&eth1["links"][0]["id"]), text(&eth0["links"][0]["subnet"]["id"]));
    maas.api.post(&format!("{path}?op=unlink_subnet"), &[("id", &link)]);
    maas.api.post(&format!("{path}?op=link_subnet"), &[("mode", "DHCP"), ("subnet", &subnet)]);
    maas.without_writes(|| workspace.apply()).assert_ok();

    let state = workspace.state();
    let recordings = include_str!("../../crates/fleet/recordings/netplan.jsonl").lines();
    for (line, number) in recordings.zip(1..) {
        let recorded: Value = serde_json::from_str(line).unwrap();
        let (name, mut expected) = (text(&recorded["name"]), recorded["netplan"].to_string());
        let machine = maas.api.machine(&format!("node-000{number}"));
        let nics = items(&recorded["machine"]["interface_set"]).iter().take(3);
        for (theirs, ours) in nics.zip(items(&machine["interface_set"])) {
            expected = expected.replace(&text(&theirs["mac_address"]), &text(&ours["mac_address"]));
        }
        let expected: Value = serde_json::from_str(&expected).unwrap();
        assert_eq!(parse(&state.output("netplans")[&name]), expected, "{name}");
    }

    let (run, requests) = maas.sandbox().record(|| workspace.plan());
    run.assert_empty();
    let reads = |path: &str| requests.iter().filter(|request| request.path == path).count();
    assert_eq!(["static-routes/", "domains/", "rackcontrollers/"].map(reads), [1, 0, 0]);
}

const FOLLOWER: &str = r#"
    variable "host" { type = number }
    variable "mtu" { default = 1500 }
    variable "keep" { default = false }
    variable "deploy" { default = false }

    resource "maas_subnet" "a" {
      cidr        = "192.0.2.0/24"
      gateway_ip  = "192.0.2.${var.host}"
      dns_servers = ["198.51.100.${var.host}"]
    }
    resource "maas_machine_network" "a" {
      machine         = "node-0001"
      ethernets       = { eth0 = { auto = [maas_subnet.a.cidr], mtu = var.mtu } }
      keep_on_destroy = var.keep
    }
    resource "maas_instance" "a" {
      count = var.deploy ? 1 : 0
      allocate_params { hostname = "node-0001" }
      depends_on = [maas_machine_network.a]
    }
    output "netplan" { value = maas_machine_network.a.netplan }
"#;

#[test]
fn it_is_unknown_only_when_the_network_changes_and_a_refresh_brings_the_rest() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(FOLLOWER);
    let eth0 = || parse(workspace.state().output("netplan"))["ethernets"]["eth0"].take();
    let is_unknown = || {
        let plan = workspace.show_plan();
        let change = items(&plan["resource_changes"]).iter().find(|it| it["address"] == NETWORK);
        change.unwrap()["change"]["after_unknown"]["netplan"] == true
    };
    workspace.variables(json!({"host": 1})).apply().assert_ok();
    assert_eq!([&eth0()["gateway4"], &eth0()["addresses"]], [&json!("192.0.2.1"), &Value::Null]);
    assert_eq!(eth0()["nameservers"]["search"], json!(["maas"]));

    // The subnet changes under an update that has promised the prior value.
    let run = workspace.variables(json!({"host": 2, "keep": true})).save_plan();
    run.assert_actions(&[("maas_subnet.a", Update), (NETWORK, Update)]);
    assert!(!is_unknown());
    workspace.apply_saved().assert_ok();
    maas.without_writes(|| workspace.apply()).assert_ok().assert_actions(&[]);
    assert_eq!(eth0()["gateway4"], "192.0.2.2");

    // It changes again, with the network itself, and then the host is deployed.
    let run = workspace.variables(json!({"host": 3, "mtu": 1400, "deploy": true})).save_plan();
    run.assert_actions(&[("maas_instance.a[0]", Create), ("*", Update)]);
    assert!(is_unknown());
    workspace.apply_saved().assert_ok();
    assert_eq!([&eth0()["gateway4"], &eth0()["mtu"]], [&json!("192.0.2.3"), &json!(1400)]);
    assert_eq!(items(&eth0()["nameservers"]["addresses"]).last().unwrap(), "198.51.100.3");

    maas.without_writes(|| workspace.apply()).assert_ok().assert_actions(&[]);
    let address = text(&maas.api.machine("node-0001")["ip_addresses"][0]);
    assert_eq!(eth0()["addresses"], json!([format!("{address}/24")]));
}

#[test]
fn a_key_that_cannot_see_the_rack_controllers_gets_it_without_them() {
    let maas = Setup::new().machines(1).start_sandbox();
    let mut workspace = Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_machine_network" "a" {
          machine   = "node-0001"
          ethernets = { eth0 = { auto = ["10.20.0.0/16"] } }
        }
        output "netplan" { value = maas_machine_network.a.netplan }"#,
    );
    workspace.apply().assert_ok();
    let mut expected = parse(workspace.state().output("netplan"));
    let servers = expected["ethernets"]["eth0"].as_object_mut().unwrap().remove("nameservers");
    let racks = maas.api.get("rackcontrollers/");
    let addresses = items(&racks).iter().map(|rack| rack["ip_addresses"][0].clone());
    assert_eq!(servers.unwrap()["addresses"], Value::from_iter(addresses));

    workspace.env("MAAS_API_KEY", &maas.user().key);
    maas.without_writes(|| workspace.apply()).assert_ok().assert_actions(&[]);
    assert_eq!(parse(workspace.state().output("netplan")), expected);
}
