//! Server models, and what commissioning finds in them.

use serde_json::{Value, json};

use crate::support::{Sandbox, column};

fn nics(machine: &Value, field: &str) -> Value {
    column(&machine["interface_set"], field)
}

#[test]
fn seeded_machines_have_the_model_that_a_flag_or_a_route_names() {
    let sandbox = Sandbox::start("--machines 3 --model storage --model node-0002=default");
    let read = |number| sandbox.ok(&format!("GET machines/{}/", sandbox.machine(number)));
    let storage = read(1);
    assert_eq!(nics(&storage, "interface_speed"), json!([1000, 1000, 25000, 25000]));
    assert_eq!(nics(&storage, "vendor")[2], "Mellanox Technologies");
    assert_eq!(storage["boot_interface"]["links"][0]["subnet"]["cidr"], "10.20.0.0/16");
    let disk = &storage["blockdevice_set"][3];
    assert_eq!(disk["tags"], json!(["rotary", "7200rpm", "sata"]));
    assert_eq!(disk["id_path"], "/dev/disk/by-id/ata-ST16000NM001G-2KK103_ZL20000303");
    assert_eq!(nics(&read(2), "name"), json!(["eth0", "eth1", "eth2"]));
    assert_eq!(nics(&read(2), "vendor"), json!([null, null, null]));

    let refit = format!(r#"POST machines/{} {{"model": "legacy"}}"#, sandbox.machine(3));
    sandbox.control(&refit);
    assert_eq!(nics(&read(3), "name"), json!(["eno1", "enp4s0f0", "enp4s0f1"]));
    assert_eq!(column(&read(3)["blockdevice_set"], "name"), json!(["sda", "sdb", "sdc"]));
    sandbox.deployed(3);
    assert_eq!(sandbox.try_control(&refit).status, 409);
}

#[test]
fn commissioning_finds_the_chosen_model_and_finds_it_again() {
    let sandbox = Sandbox::start("--hardware manual");
    sandbox.control(
        r#"POST models {"default": "legacy", "hosts": {"OSD*": "storage", "52-54-00-12-00-02": "compute"}}"#,
    );
    assert_eq!(sandbox.try_control(r#"POST models {"hosts": {"a b": "storage"}}"#).status, 400);
    let commission = |id: &str| {
        sandbox.control(&format!("POST hardware/{id}/commissioned"));
        sandbox.ok(&format!("GET machines/{id}/"))
    };
    for (number, hostname, cores) in [(1, "osd1", 32), (2, "osd2", 64), (3, "other", 16)] {
        let mac = format!("52:54:00:12:00:0{number}");
        let id = sandbox.id(&format!(
            "POST machines/ hostname={hostname} architecture=amd64/generic power_type=manual mac_addresses={mac}"
        ));
        let first = commission(&id);
        assert_eq!(first["cpu_count"], cores);
        assert_eq!(first["boot_interface"]["mac_address"], mac);

        sandbox.ok(&format!("PUT nodes/{id}/interfaces/{}/ name=lan", nics(&first, "id")[1]));
        sandbox.ok(&format!("POST machines/{id}/?op=commission"));
        let again = commission(&id);
        for list in ["interface_set", "blockdevice_set"] {
            for field in ["id", "name"] {
                assert_eq!(column(&again[list], field), column(&first[list], field));
            }
        }
    }
}
