//! What each data source gives, what it costs, and what it keeps to itself.

use maas_harness::{Maas, Need, Setup, Value, Workspace, cost, items, json, text};

const BMC_PASSWORD: &str = "canary-bmc-4Tn8";

const EVERY_SOURCE: &str = r#"
    data "maas_fabric" "a" { name = "lab" }
    data "maas_vlan" "by_vlan" {
      fabric = data.maas_fabric.a.id
      vlan   = 300
    }
    data "maas_vlan" "by_vid" {
      fabric = "lab"
      vid    = 0
    }
    data "maas_subnet" "a" { cidr = "2001:DB8::7/64" }
    data "maas_zone" "a" { name = "row 4" }
    data "maas_resource_pool" "a" { name = "gpu" }
    data "maas_rack_controller" "a" { hostname = "rack-2" }
    data "maas_rack_controllers" "a" {}
    data "maas_device" "a" { hostname = "pdu" }
    data "maas_devices" "a" {}
    data "maas_machine" "by_hostname" { hostname = "node-0001.maas" }
    data "maas_machine" "by_mac" { pxe_mac_address = "52-54-01-00-01-00" }
    data "maas_machine" "by_id" { machine = local.machines[0] }
    data "maas_network_interface_physical" "a" {
      machine = "node-0001"
      name    = "eth1"
    }
    data "maas_machines" "all" {}
    data "maas_machines" "ready" { status = "ready" }
    data "maas_machines" "failed" { status = "Failed deployment" }
    data "maas_machines" "narrow" {
      zone   = "row 4"
      pool   = "gpu"
      domain = "maas"
      tags   = ["fast"]
    }"#;

fn machine_with_bmc(maas: &Maas) -> Value {
    let bmc =
        [("power_parameters_power_pass", BMC_PASSWORD), ("power_parameters_k_g", BMC_PASSWORD)];
    maas.api.put(&format!("machines/{}/", maas.machines[0]), &bmc)
}

/// Fails unless `object` has each of `expected`'s attributes.
#[track_caller]
fn assert_has(object: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&object[name], value, "{name} of {object:#}");
    }
}

fn column(list: &Value, attribute: &str) -> Vec<String> {
    items(list).iter().map(|item| text(&item[attribute])).collect()
}

#[test]
fn each_data_source_gives_what_maas_holds() {
    let setup = Setup::new().needs(Need::Seed).machines(3).manual_hardware();
    let Some(maas) = setup.start() else { return };
    let (api, ids) = (&maas.api, &maas.machines);
    let fabric = api.post("fabrics/", &[("name", "lab"), ("class_type", "10g")]);
    let vlans = format!("fabrics/{}/vlans/", fabric["id"]);
    let vlan = api.post(&vlans, &[("vid", "300"), ("name", "back"), ("mtu", "9000")]);
    let subnet = api.post(
        "subnets/",
        &[("cidr", "2001:db8::/64"), ("vlan", &text(&vlan["id"])), ("dns_servers", "2001:db8::53")],
    );
    let zone = api.post("zones/", &[("name", "row 4"), ("description", "By the door")]);
    let pool = api.post("resourcepools/", &[("name", "gpu"), ("description", "Loud")]);
    let device = api.post("devices/", &[("hostname", "pdu"), ("mac_addresses", &maas.mac(0))]);
    api.post("tags/", &[("name", "fast")]);
    api.post("tags/fast/?op=update_nodes", &[("add", &ids[0]), ("add", &ids[1])]);
    api.put(&format!("machines/{}/", ids[0]), &[("zone", "row 4"), ("pool", "gpu")]);
    api.post(&format!("machines/{}/?op=deploy", ids[2]), &[]);
    maas.hardware(&[&ids[2], "failed-deployment"]);
    let machine = machine_with_bmc(&maas);

    let workspace = Workspace::new(&maas);
    let run = maas.without_writes(|| workspace.config(EVERY_SOURCE).apply());
    run.assert_ok();
    let state = workspace.state();
    assert!(!state.raw.contains(BMC_PASSWORD) && !run.stdout.contains(BMC_PASSWORD));
    let data = |name: &str| &state[&format!("data.maas_{name}")].attributes;
    let id = |object: &Value| text(&object["id"]);

    let untagged = &fabric["vlans"][0];
    assert_has(
        data("fabric.a"),
        json!({"id": id(&fabric), "class_type": "10g", "default_vlan_id": untagged["id"], "vids": [0, 300]}),
    );
    assert_has(
        data("vlan.by_vlan"),
        json!({"id": id(&vlan), "vid": 300, "name": "back", "mtu": 9000, "space": "undefined", "dhcp_on": false}),
    );
    assert_has(data("vlan.by_vid"), json!({"id": id(untagged), "name": "untagged"}));
    assert_has(
        data("subnet.a"),
        json!({"id": id(&subnet), "fabric": "lab", "vid": 300, "vlan": vlan["id"], "gateway_ip": "",
            "dns_servers": ["2001:db8::53"], "managed": true, "allow_dns": true, "allow_proxy": true, "rdns_mode": 2}),
    );
    assert_has(data("zone.a"), json!({"id": id(&zone), "description": "By the door"}));
    assert_has(data("resource_pool.a"), json!({"id": id(&pool), "description": "Loud"}));

    let rack = &api.get("rackcontrollers/?hostname=rack-2")[0];
    assert_has(
        data("rack_controller.a"),
        json!({"id": rack["system_id"], "version": text(&rack["version"])}),
    );
    assert!(column(&data("rack_controller.a")["services"], "name").contains(&"dhcpd".to_owned()));
    assert_eq!(
        column(&data("rack_controllers.a")["controllers"], "hostname"),
        ["rack-1", "rack-2"]
    );

    assert_has(
        data("device.a"),
        json!({"id": device["system_id"], "fqdn": "pdu.maas", "domain": "maas", "zone": "default", "owner": "admin"}),
    );
    assert_eq!(column(&data("device.a")["network_interfaces"], "mac_address"), [maas.mac(0)]);
    assert_eq!(column(&data("devices.a")["devices"], "hostname"), ["pdu"]);

    let power = api.get(&format!("machines/{}/?op=power_parameters", ids[0]));
    for name in ["machine.by_hostname", "machine.by_mac", "machine.by_id"] {
        assert_has(
            data(name),
            json!({"id": ids[0], "fqdn": "node-0001.maas", "zone": "row 4", "pool": "gpu", "status": "Ready",
                "power_type": "ipmi", "bmc_address": power["power_address"], "tags": ["fast"],
                "cpu_count": machine["cpu_count"], "architecture": "amd64/generic", "boot_disk": "sda"}),
        );
    }
    let found = data("machine.by_id");
    assert_has(found, json!({"hostname": "node-0001", "pxe_mac_address": "52:54:01:00:01:00"}));
    assert_eq!(column(&found["network_interfaces"], "name"), ["eth0", "eth1", "eth2"]);
    assert_eq!(column(&found["block_devices"], "name"), ["sda", "sdb"]);
    let shown: Value = serde_json::from_str(&text(&found["power_parameters"])).unwrap();
    assert_has(&shown, json!({"power_user": power["power_user"], "power_pass": null}));
    assert_has(
        data("network_interface_physical.a"),
        json!({"id": id(&found["network_interfaces"][1]), "mac_address": "52:54:01:00:01:01", "mtu": 1500}),
    );

    let hostnames = |name: &str| {
        let mut names = column(&data(name)["machines"], "hostname");
        names.sort();
        names
    };
    assert_eq!(hostnames("machines.all").len(), 3);
    assert_eq!(hostnames("machines.ready"), ["node-0001", "node-0002"]);
    assert_eq!(hostnames("machines.failed"), ["node-0003"]);
    assert_eq!(hostnames("machines.narrow"), ["node-0001"]);
}

#[test]
fn a_lookup_that_fails_says_why() {
    let Some(maas) = Setup::new().needs(Need::Seed).machines(1).start() else { return };
    let other = maas.api.get("zones/zone-a/");
    maas.api.post("zones/", &[("name", &text(&other["id"]))]);
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"data "maas_machine" "a" {}
        data "maas_machines" "a" { status = "Redy" }
        data "maas_machines" "b" { zone = "" }
        data "maas_vlan" "a" { fabric = "fabric-0" }"#,
    );
    workspace.plan().assert_errors(&[
        ("", "Set one of"),
        ("status", "Ready"),
        ("zone", "null for no filter"),
        ("", "`vlan` or `vid`"),
    ]);
    workspace.config(&format!(
        r#"data "maas_machine" "a" {{ hostname = "nobody" }}
        data "maas_machines" "a" {{ tags = ["nosuch"] }}
        data "maas_zone" "a" {{ name = {} }}
        data "maas_resource_pool" "a" {{ name = "nosuch" }}
        data "maas_network_interface_physical" "a" {{
          machine = "node-0001"
          name    = "eno1"
        }}"#,
        other["id"]
    ));
    workspace.plan().assert_errors(&[
        ("hostname", "no machine \"nobody\""),
        ("", "No such tag(s): 'nosuch'"),
        ("name", "zone-a"),
        ("name", "MAAS has \"default\""),
        ("name", "eth0, eth1, eth2"),
    ]);
}

#[test]
fn a_user_finds_machines_without_listing_the_fleet() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(200).start() else { return };
    let one_machine = maas.machine_bytes(&text(&machine_with_bmc(&maas)["system_id"]));
    let mut workspace = Workspace::new(&maas);
    workspace.env("MAAS_API_KEY", &maas.user().key).config(
        r#"data "maas_machine" "a" {
          count    = 4
          hostname = "node-000${count.index + 1}"
        }
        data "maas_network_interface_physical" "a" {
          count   = 12
          machine = "node-000${count.index % 4 + 1}"
          name    = "eth${count.index % 3}"
        }"#,
    );
    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_ok();
    let bytes = cost::total_bytes(&requests);
    assert!(bytes < 6 * one_machine, "each machine is read once, but: {requests:#?}");
    assert_has(
        &workspace.state()["data.maas_machine.a[0]"].attributes,
        json!({"id": maas.machines[0], "power_parameters": null, "bmc_address": null}),
    );
}
