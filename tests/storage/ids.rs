//! MAAS numbers each sort of storage object apart. An id of one sort never picks another.

use maas_harness::{Maas, Value, Workspace, allow_warnings, items, json, text};

use super::{commissioned, disk, held, plug_in, resource};

/// A MAAS so new that its ids overlap: disks 1 to 7, of which only the first is in use.
fn overlapping() -> Option<Maas> {
    let maas = commissioned(&["flat"])?;
    if maas.lacks("ids") {
        return None;
    }
    plug_in(&maas, &["sdc", "sdd", "sde", "sdf", "sdg"]);
    assert_eq!(held(&maas, "sdg")["id"], 7);
    Some(maas)
}

fn tag(label: &str, id: &str) -> String {
    format!(
        "resource \"maas_block_device_tag\" \"{label}\" {{\n\
         machine = local.machines[0]\nblock_device_id = {id}\ntags = [\"{label}\"]\n}}\n"
    )
}

fn group(name: &str, members: &str) -> String {
    resource("volume_group", name, members)
}

/// Volume group 1 and RAID 2. Disk 2 is blank.
fn built() -> String {
    let raid = "level = '1'; block_devices = ['sdd', 'sde']; depends_on = [maas_volume_group.vg]";
    group("vg", "block_devices = ['sdc']") + &resource("raid", "md0", raid)
}

#[test]
fn the_id_of_a_raid_or_a_volume_group_picks_no_disk() {
    allow_warnings(&["This replaces part of the storage layout", "The apply fails unless"]);
    let Some(maas) = overlapping() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&built()).apply().assert_ok();
    assert_eq!(workspace.state()["maas_raid.md0"].id(), "raid/2");
    let spare = "level = '1'; block_devices = ['sdf', 'sdg']; spare_devices = [maas_raid.md0.id]";
    let wrong = [
        built(),
        group("a", "block_devices = [maas_raid.md0.id]"),
        group("b", "partitions = [maas_volume_group.vg.id]"),
        resource("raid", "c", spare),
        resource("logical_volume", "d", "volume_group = maas_raid.md0.id; size_gigabytes = 1"),
        tag("e", "maas_raid.md0.id"),
    ];
    maas.without_writes(|| workspace.config(&wrong.concat()).apply()).assert_errors(&[
        ("block_devices", "list its `block_device_id`"),
        ("partitions", "is the id of volume group vg, not of a partition"),
        ("spare_devices", "is the id of RAID md0, not of a block device"),
        ("volume_group", "is the id of RAID md0, not of a volume group"),
        ("", "a number is required"),
    ]);

    let right = [
        built(),
        disk("sdb", "", &[]),
        group("a", "block_devices = [maas_block_device.sdb.id]"),
        tag("disk", "maas_block_device.sdb.id"),
        tag("raid", "maas_raid.md0.block_device_id"),
    ];
    workspace.config(&right.concat()).apply().assert_ok();
    let tags = ["sdb", "md0"].map(|name| held(&maas, name)["tags"].clone());
    assert_eq!(tags, [json!(["disk"]), json!(["raid"])]);
}

#[test]
fn a_bare_number_in_the_state_stays_and_picks_no_disk() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let Some(maas) = overlapping() else { return };
    let workspace = Workspace::new(&maas);
    let volume = "volume_group = maas_volume_group.vg.id; size_gigabytes = 1";
    let config = built() + &resource("logical_volume", "lv", volume);
    workspace.config(&config).apply().assert_ok();
    let raw = workspace.state().raw.replace("\"raid/", "\"").replace("\"volume-group/", "\"");
    let mut state: Value = raw.parse().unwrap();
    for resource in state["resources"].as_array_mut().unwrap() {
        resource["instances"][0].as_object_mut().unwrap().remove("private");
    }
    maas.without_writes(|| {
        workspace.set_state(&state.to_string()).apply().assert_empty();
        assert_eq!(workspace.state()["maas_raid.md0"].id(), "2");
        let wrong =
            group("a", "block_devices = [maas_raid.md0.id]") + &tag("b", "maas_raid.md0.id");
        let both = "2 is the id of RAID md0, and also of block device sdb";
        let run = workspace.config(&(config.clone() + &wrong)).apply();
        run.assert_errors(&[("block_devices", both), ("block_device_id", both)]);
    });
    workspace.config(&config).destroy().assert_ok();
    assert_eq!(maas.api.get(&format!("nodes/{}/raids/", maas.machines[0])), json!([]));
}

#[test]
fn disks_and_partitions_are_not_taken_for_each_other() {
    allow_warnings(&["Unknown volume group"]);
    let Some(maas) = overlapping() else { return };
    let workspace = Workspace::new(&maas);
    let base = disk("sdb", "", &["10", "10", "10"]) + &disk("sdg", "", &[]);
    let part = |index: u8, name: &str| format!("maas_block_device.sdb.partitions[{index}].{name}");
    // The ids are unknown at plan time here, and known below.
    let first = base.clone() + &group("a", &format!("block_devices = [{}]", part(0, "id")));
    workspace.config(&first).apply().assert_errors(&[("block_devices", "partition sdb-part1")]);
    let id =
        |index: usize| text(&workspace.state()["maas_block_device.sdb"]["partitions"][index]["id"]);
    assert_eq!([id(0), id(2)], ["5", "7"], "sde and sdg have these ids too");

    let wrong = [
        base.clone(),
        group("a", &format!("block_devices = [{}]", part(0, "id"))),
        group("b", "partitions = [maas_block_device.sdg.id]"),
        tag("c", &part(0, "id")),
        resource(
            "logical_volume",
            "d",
            "volume_group = maas_block_device.sdb.id; size_gigabytes = 1",
        ),
    ];
    maas.without_writes(|| workspace.config(&wrong.concat()).apply()).assert_errors(&[
        ("block_devices", "5 is the id of partition sdb-part1, and also of block device sde"),
        ("partitions", "7 is the id of block device sdg, and also of partition sdb-part3"),
        ("block_device_id", "5 is the id of partition sdb-part1"),
        ("volume_group", "2 is the id of block device sdb, not of a volume group"),
    ]);

    let members = format!(
        "block_devices = [maas_block_device.sdg.path]; partitions = [{}, {}]",
        part(0, "id"),
        part(2, "path")
    );
    workspace.config(&(base + &group("a", &members))).apply().assert_ok();
    workspace.plan().assert_empty();
    let made = maas.api.get(&format!("nodes/{}/volume-group/a/", maas.machines[0]));
    let mut paths: Vec<_> = items(&made["devices"]).iter().map(|it| text(&it["path"])).collect();
    paths.sort();
    assert_eq!(
        paths,
        ["sdb-part1", "sdb-part3", "sdg"].map(|it| format!("/dev/disk/by-dname/{it}"))
    );
}
