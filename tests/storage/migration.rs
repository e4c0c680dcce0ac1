//! Storage that another provider made is recognised, and not written again.

use maas_harness::{Action, Workspace, allow_warnings, items, json, oracle};

use super::{commissioned, disk, meddle, resource};

/// canonical/maas 2.4.0 counts in GiB, gives partitions no id, and stores undeclared ones too.
#[test]
fn sizes_in_gibibytes_and_undeclared_partitions_cause_no_write() {
    allow_warnings(&["The disk is not as described"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let (system_id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let path = format!("nodes/{system_id}/blockdevices/");
    let bytes = |gibibytes: u64| (gibibytes << 30).to_string();
    maas.api.put(&format!("{path}sdb/"), &[("size", &bytes(100))]);
    maas.api.post(&format!("{path}sdb/partitions/"), &[("size", &bytes(50))]);

    let config = disk("sda", "", &[]) + &disk("sdb", "", &["50"]);
    workspace
        .config(&(disk("sda", "", &[]) + &resource("block_device", "sdb", "")))
        .apply()
        .assert_ok();
    let mut state: serde_json::Value = workspace.state().raw.parse().unwrap();
    for (index, sizes) in [vec![0, 92], vec![50]].into_iter().enumerate() {
        let ours = state["resources"][index]["instances"][0]["attributes"].take();
        let block = |size: &u64| json!({"size_gigabytes": size, "fs_type": "", "bootable": false});
        state["resources"][index]["instances"][0] = json!({
            "schema_version": 0,
            "attributes": {
                "id": ours["id"], "machine": system_id, "name": ours["name"], "tags": [],
                "size_gigabytes": 100, "block_size": 512, "is_boot_device": null,
                "partitions": sizes.iter().map(block).collect::<Vec<_>>(),
            },
        });
    }
    let run =
        maas.without_writes(|| workspace.set_state(&state.to_string()).config(&config).apply());
    run.assert_ok().assert_actions(&[("maas_block_device.sda", Action::Update)]);
    oracle::assert_matches(&maas, &workspace.state());

    workspace.plan().assert_empty();

    // This is 100 GiB too, to the lower one.
    meddle(&maas, "sdb", &[("size", "108000000000")]);
    workspace.plan().assert_actions(&[("maas_block_device.sdb", Action::Update)]);
    meddle(&maas, "sdb", &[("size", &bytes(100))]);

    workspace.destroy().assert_ok();
    let count = |name| items(&maas.api.get(&format!("{path}{name}/"))["partitions"]).len();
    assert_eq!((count("sda"), count("sdb")), (2, 1), "that state does not say who made them");
}
