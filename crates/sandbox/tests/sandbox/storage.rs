//! Sequences on storage that the recordings do not have.

use serde_json::json;

use crate::support::{Sandbox, text};

#[test]
fn mirrored_disks_with_lvm_deploy_and_then_refuse_changes() {
    let sandbox = Sandbox::start("--machines 1 --hardware manual");
    let id = sandbox.machine(1);
    let node = format!("nodes/{id}");
    sandbox.ok(&format!("POST machines/{id}/?op=set_storage_layout storage_layout=blank"));

    let raid = sandbox.ok(&format!(
        "POST {node}/raids/ name=md0 level=raid-1 block_devices=sda block_devices=sdb"
    ));
    assert_eq!([&raid["devices"][0]["type"], &raid["devices"][1]["type"]], ["partition"; 2]);
    let group = sandbox.id(&format!(
        "POST {node}/volume-groups/ name=vg block_devices={}",
        raid["virtual_device"]["id"]
    ));
    let volume = sandbox.id(&format!(
        "POST {node}/volume-group/{group}/?op=create_logical_volume name=root size=20G"
    ));
    sandbox.refused(
        &format!("DELETE {node}/blockdevices/sdb/partition/sdb-part1"),
        400,
        "part of a RAID",
    );
    sandbox.refused(&format!("DELETE {node}/volume-group/{group}/"), 400, "has logical volumes");
    sandbox.refused(
        &format!("PUT {node}/raid/{}/ remove_partitions=sdb-part1", text(&raid["id"])),
        400,
        "at least 2",
    );

    sandbox.refused(&format!("POST machines/{id}/?op=deploy"), 400, "Mount the root");
    sandbox.ok(&format!("POST {node}/blockdevices/{volume}/?op=format fstype=ext4"));
    sandbox.ok(&format!("POST {node}/blockdevices/root/?op=mount mount_point=/"));
    sandbox.deployed(1);
    sandbox.refused(&format!("POST {node}/blockdevices/{volume}/?op=unmount"), 409, "not Ready");
    let disk = sandbox.ok(&format!("PUT {node}/blockdevices/sdb/ serial=new size=5G"));
    assert_eq!((&disk["serial"], &disk["size"]), (&json!("new"), &json!(100_000_000_000u64)));
}

#[test]
fn what_an_owner_formats_lasts_until_the_release() {
    let sandbox = Sandbox::start("--machines 1");
    let id = sandbox.id("POST machines/?op=allocate");
    let disk = format!("nodes/{id}/blockdevices/sdb/");
    assert_eq!(
        sandbox.ok(&format!("POST {disk}?op=format fstype=xfs"))["filesystem"]["fstype"],
        "xfs"
    );
    sandbox.ok(&format!("POST machines/{id}/?op=release"));
    assert_eq!(sandbox.ok(&format!("GET {disk}"))["used_for"], "Unused");
}
