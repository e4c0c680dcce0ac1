//! A destroy takes only the partitions that an apply declared.

use maas_harness::Workspace;

use super::{commissioned, disk, partition, uses};

#[test]
fn an_import_does_not_give_the_resource_the_partitions() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    let (system_id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let import = ["import", "maas_block_device.sda", &format!("{system_id}:sda")];
    maas.without_writes(|| {
        workspace.config(&disk("sda", "", &[])).run(&import).assert_ok();
        workspace.destroy().assert_ok();
        workspace.run(&import).assert_ok();
        workspace.config("").apply().assert_ok();
    });

    workspace.config(&disk("sda", "", &["20"])).run(&import).assert_ok();
    workspace.apply().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(uses(&maas, system_id), ["sda: Unused", "sdb: Unused"]);
}

#[test]
fn a_partition_that_somebody_added_outlives_the_destroy() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    let workspace = Workspace::new(&maas);
    let config = disk("sdb", "", &["10"]) + &disk("sdc", "id_path = '/dev/sdc'", &["10"]);
    workspace.config(&config).apply().assert_ok();
    let theirs = partition(&maas, "sdb", 1 << 30)["id"].clone();
    partition(&maas, "sdc", 1 << 30);

    workspace.destroy().assert_errors(&[("", "sdc-part2 (Unused) is in use")]);
    let left = &super::held(&maas, "sdb")["partitions"];
    assert_eq!((&left[0]["id"], left.get(1)), (&theirs, None));
}
