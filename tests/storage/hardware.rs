//! A disk is its serial number, and what MAAS measured is never overwritten.

use maas_harness::Action::{Delete, Replace, Update};
use maas_harness::{Maas, Workspace, allow_warnings, items, text};

use super::{commissioned, disk, held, meddle, partition, plug_in, resource, uses};

/// Each disk's id, serial number, path and size.
fn inventory(maas: &Maas) -> Vec<[String; 4]> {
    let disks = maas.api.get(&format!("nodes/{}/blockdevices/", maas.machines[0]));
    let facts = ["id", "serial", "id_path", "size"];
    let mut all: Vec<_> =
        items(&disks).iter().map(|it| facts.map(|fact| text(&it[fact]))).collect();
    all.sort();
    all
}

/// One disk for each of `list`, with a partition that is mounted under that word.
fn counted(list: &str, arguments: &str) -> String {
    let configuration = format!(
        "locals {{ list = {list} }}
        resource 'maas_block_device' 'd' {{
          count   = length(local.list)
          machine = local.machines[0]
          {arguments}
          partitions {{
            size_gigabytes = 10
            fs_type        = 'ext4'
            mount_point    = '/${{local.list[count.index]}}'
          }}
        }}"
    );
    configuration.replace('\'', "\"").replace(';', "\n").replace("WORD", "local.list[count.index]")
}

#[test]
fn what_maas_measured_selects_or_checks() {
    allow_warnings(&["This replaces part of the storage layout", "The apply fails unless"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    plug_in(&maas, &["sdc", "sdd", "sde", "sdf", "sdg", "sdh"]);
    meddle(&maas, "sdh", &[("serial", "sdg")]);
    let wrong = [
        disk("sda", "serial = 'sdb'", &[]),
        disk("sdb", "serial = 'typo'", &[]),
        disk("sdc", "model = 'other'", &[]),
        disk("sdd", "id_path = '/dev/other'", &[]),
        disk("sde", "block_size = 4096", &[]),
        // The disk is 93 GiB.
        resource("block_device", "sdf", "size_gigabytes = 93"),
        disk("twin", "serial = 'sdg'", &[]),
        resource("block_device", "new", "id_path = '/dev/new'"),
    ];
    let workspace = Workspace::new(&maas);
    maas.without_writes(|| workspace.config(&wrong.concat()).apply()).assert_errors(&[
        ("name", "This describes two disks"),
        ("serial", "sdb has serial = \"sdb\", not \"typo\""),
        ("model", "sdc has model = \"M\", not \"other\""),
        ("id_path", "not \"/dev/other\""),
        ("block_size", "sde has block_size = 512, not 4096"),
        ("size_gigabytes", "sdf has size_gigabytes = 100, not 93"),
        ("serial", "sdh"),
        ("", "give `size_gigabytes` to add a disk"),
    ]);

    let id = text(&held(&maas, "sdb")["id"]);
    workspace.config(&disk("data", "serial = 'sdb'", &[])).apply().assert_ok();
    assert_eq!(workspace.state()["maas_block_device.data"].id(), id);
    maas.without_writes(|| {
        let typo = workspace.config(&disk("data", "serial = 'typo'", &[])).plan();
        typo.assert_errors(&[("serial", "not \"typo\"")]);
        let larger = resource("block_device", "data", "size_gigabytes = 200");
        workspace.config(&larger).apply().assert_errors(&[("size_gigabytes", "100, not 200")]);
        let taken = disk("data", "serial = 'sdb'", &[]).replace("name = \"data", "name = \"sdc");
        workspace.config(&taken).apply().assert_errors(&[("name", "This describes two disks")]);
    });
}

#[test]
fn only_an_added_disk_gets_a_size_and_a_block_size() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    meddle(&maas, "sdb", &[("block_size", "4096"), ("size", "100030242816")]);
    let (workspace, sizes) = (Workspace::new(&maas), |name| {
        ["size", "block_size"].map(|fact| held(&maas, name)[fact].as_u64().unwrap())
    });
    let config = |size: &str| {
        resource("block_device", "sdb", &format!("{size}; partitions {{ size_gigabytes = 50 }}"))
            + &disk("sdc", "id_path = '/dev/sdc'", &[])
    };
    for size in ["size_gigabytes = 0", "size_gigabytes = 100", ""] {
        workspace.config(&config(size)).apply().assert_ok();
        workspace.plan().assert_empty();
        assert_eq!([sizes("sdb"), sizes("sdc")], [[100_030_242_816, 4096], [100_000_000_000, 512]]);
    }
    workspace.config(&config("size_gigabytes = 0")).plan().assert_empty();
}

#[test]
fn a_size_that_is_right_in_gibibytes_is_still_drift() {
    allow_warnings(&["The disk is not as described", "This replaces part of the storage layout"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let workspace = Workspace::new(&maas);
    let config = disk("sda", "", &[]) + &disk("sdb", "", &["10", "50"]);
    workspace.config(&config).apply().assert_ok();
    let last = &workspace.state()["maas_block_device.sdb"]["partitions"][1]["id"].clone();
    maas.api.delete(&format!("nodes/{}/blockdevices/sdb/partition/{last}", maas.machines[0]));
    partition(&maas, "sdb", 50 << 30);
    meddle(&maas, "sda", &[("size", &(100u64 << 30).to_string())]);

    let run = workspace.apply();
    run.assert_actions(&[("maas_block_device.sda", Update), ("maas_block_device.sdb", Update)]);
    run.assert_errors(&[("size_gigabytes", "sda has size_gigabytes = 107, not 100")]);
    let partitions = held(&maas, "sdb")["partitions"].clone();
    let largest = items(&partitions).iter().filter_map(|it| it["size"].as_u64()).max();
    assert_eq!(largest.unwrap().div_ceil(1_000_000_000), 50);
}

#[test]
fn the_middle_disk_of_a_count_goes_and_names_swap() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    plug_in(&maas, &["sdc", "sdd"]);
    let (workspace, before) = (Workspace::new(&maas), inventory(&maas));
    let used = || uses(&maas, &maas.machines[0]).split_off(2);
    let expected =
        ["sdb-part1: ext4 mounted at /sdb", "sdc: Unused", "sdd-part1: ext4 mounted at /sdd"];
    for arguments in ["name = WORD", "name = WORD; serial = WORD"] {
        workspace.config(&counted("['sdb', 'sdc', 'sdd']", arguments)).apply().assert_ok();
        let run = workspace.config(&counted("['sdb', 'sdd']", arguments)).apply();
        run.assert_ok().assert_actions(&[
            ("maas_block_device.d[1]", Replace),
            ("maas_block_device.d[2]", Delete),
        ]);
        assert_eq!(used(), expected);

        let run = workspace.config(&counted("['sdd', 'sdb']", arguments)).apply();
        run.assert_ok().assert_actions(&[("maas_block_device.d*", Replace)]);
        assert_eq!(used(), expected);
        workspace.plan().assert_empty();
        assert_eq!(inventory(&maas), before);
        workspace.destroy().assert_ok();
    }
}

#[test]
fn an_added_disk_with_another_serial_or_path_is_another_disk() {
    let Some(maas) = commissioned(&["flat"]) else { return };
    for mark in ["model = 'M'; serial = WORD", "id_path = '/dev/${WORD}'"] {
        let workspace = Workspace::new(&maas);
        let arguments = format!("name = 'data${{count.index}}'; size_gigabytes = 20; {mark}");
        workspace.config(&counted("['a']", &arguments)).apply().assert_ok();
        let first = held(&maas, "data0")["id"].clone();
        let run = workspace.config(&counted("['b']", &arguments)).apply();
        run.assert_ok().assert_actions(&[("maas_block_device.d[0]", Replace)]);
        run.check(run.warnings().is_empty(), "a correct plan is quiet");
        assert_ne!(held(&maas, "data0")["id"], first);
        workspace.destroy().assert_ok();
        assert_eq!(inventory(&maas).len(), 2);
    }
}

#[test]
fn a_saved_plan_stops_at_a_record_that_has_become_another_disk() {
    allow_warnings(&["This replaces part of the storage layout", "The disk has changed"]);
    let Some(maas) = commissioned(&["flat"]) else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&disk("sdb", "", &["10"])).apply().assert_ok();
    workspace.config(&disk("sdb", "", &["20"])).save_plan().assert_ok();
    meddle(&maas, "sdb", &[("serial", "swapped")]);
    let run = maas.without_writes(|| workspace.apply_saved());
    run.assert_errors(&[("", "had serial = \"sdb\" at the plan, and has \"swapped\" now")]);
}
