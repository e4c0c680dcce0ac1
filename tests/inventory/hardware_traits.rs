//! The data sources show the traits by which NICs and disks are told apart.

use maas_harness::{Setup, Workspace, json, text};

fn lookup(name: &str, argument: &str) -> String {
    format!("data \"maas_block_device\" \"{name}\" {{\n machine = \"node-0001\"\n {argument}\n}}\n")
}

#[test]
fn nics_and_disks_show_their_traits_and_a_disk_is_found_by_any_of_its_names() {
    let Some(maas) = Setup::new().machines(1).models(&["storage"]).start() else { return };
    let disks = format!("nodes/{}/blockdevices/", maas.machines[0]);
    let held = maas.api.get(&format!("{disks}sdc/"));
    let (id, serial) = (text(&held["id"]), text(&held["serial"]));
    let workspace = Workspace::new(&maas);
    let configuration = [
        lookup("name", "name = \"sdc\""),
        lookup("id", &format!("id = {id}")),
        lookup("serial", &format!("serial = \"{serial}\"")),
        r#"data "maas_machine" "a" { machine = "node-0001" }
           data "maas_network_interface_physical" "a" {
             machine = "node-0001"
             name    = "ens1f0np0"
           }"#
        .into(),
    ];
    maas.without_writes(|| workspace.config(&configuration.concat()).apply()).assert_ok();
    let state = workspace.state();
    let data = |name: &str| &state[&format!("data.maas_{name}")].attributes;
    let machine = data("machine.a");
    for nic in [data("network_interface_physical.a"), &machine["network_interfaces"][2]] {
        assert_eq!(
            json!([nic["vendor"], nic["product"], nic["interface_speed"]]),
            json!(["Mellanox Technologies", "MT27800 Family [ConnectX-5]", 25000])
        );
    }
    let found = ["name", "id", "serial"].map(|by| data(&format!("block_device.{by}")));
    for disk in found.into_iter().chain([&machine["block_devices"][3]]) {
        assert_eq!(text(&disk["id"]), id);
        assert_eq!(disk["tags"], json!(["7200rpm", "rotary", "sata"]));
        for field in ["name", "serial", "model", "id_path"] {
            assert_eq!(disk[field], held[field], "{field}");
        }
    }
    assert_eq!(found[0]["size_bytes"], held["size"]);

    let twin = [
        ("name", "sdz"),
        ("model", "Twin"),
        ("serial", &serial),
        ("size", "8000000000"),
        ("block_size", "512"),
    ];
    maas.api.post(&disks, &twin);
    let failing = [lookup("a", &format!("serial = \"{serial}\"")), lookup("b", "name = \"sdy\"")];
    let candidates = format!("sdc (id {id}, serial {serial}) or sdz (id");
    workspace
        .config(&failing.concat())
        .plan()
        .assert_errors(&[("serial", &candidates), ("name", "It has: nvme0n1")]);
    workspace.config(&lookup("a", "")).plan().assert_errors(&[("", "Set one of")]);
}
