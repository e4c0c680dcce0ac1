//! A plan is for the disks and NICs that it saw, and a record stays with its hardware.

use maas_harness::{Action::*, Maas, Workspace, allow_warnings, items};

use crate::{applied, apply_with, on_node, path_of, seeded};

fn sdb(gigabytes: u32) -> String {
    on_node(
        "block_device",
        "d",
        &format!("name = 'sdb'; partitions {{ size_gigabytes = {gigabytes} }}"),
    )
}

fn swap_names(maas: &Maas, sort: &str, [a, b]: [&str; 2]) {
    let (first, second) = (path_of(maas, sort, a), path_of(maas, sort, b));
    for (path, name) in [(&first, "spare"), (&second, a), (&first, b)] {
        maas.api.put(path, &[("name", name)]);
    }
}

#[track_caller]
fn assert_stops(workspace: &Workspace) {
    let run = workspace.maas.without_writes(|| workspace.apply_saved());
    run.assert_errors(&[("", "planned_for")]);
}

#[test]
fn a_saved_plan_stops_when_a_name_is_other_hardware() {
    allow_warnings(&[
        "This replaces part of the storage layout",
        "The boot disk cannot be a member",
    ]);
    let link = "network_interface = 'eth1'; subnet = '10.20.0.0/16'";
    let (disks, nics) = (("blockdevices", ["sda", "sdb"]), ("interfaces", ["eth1", "eth2"]));
    for (config, (sort, names)) in [
        (sdb(50), disks),
        (on_node("volume_group", "g", "name = 'g'; block_devices = ['sdb']"), disks),
        (on_node("interface_bond", "b", "name = 'bond0'; parents = ['eth1']"), nics),
        (on_node("interface_bridge", "b", "parent = 'eth1'"), nics),
        (on_node("interface_link", "l", link), nics),
    ] {
        let maas = seeded(1);
        let workspace = Workspace::new(&maas);
        workspace.config(&config).save_plan().assert_ok();
        swap_names(&maas, sort, names);
        assert_stops(&workspace);
    }
}

#[test]
fn a_saved_plan_stops_at_a_partition_that_it_did_not_show() {
    allow_warnings(&["This replaces part of the storage layout"]);
    for before in [String::new(), on_node("block_device", "d", "name = 'sdb'")] {
        let maas = seeded(1);
        let workspace = applied(&maas, &before);
        workspace.config(&sdb(50)).save_plan().assert_ok();
        let path = path_of(&maas, "blockdevices", "sdb") + "partitions/";
        maas.api.post(&path, &[("size", "20000000000")]);
        assert_stops(&workspace);
        workspace.apply().assert_ok().assert_warning("deletes sdb-part1");
    }
}

#[test]
fn the_runs_own_storage_changes_stop_nothing_and_warn_of_no_use() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let group = "name = 'vg'; partitions = [maas_block_device.d.partitions[0].id]";
    let volume = "volume_group = maas_volume_group.g.id; name = 'lv'; size_gigabytes = 10";
    let stack = |size| {
        sdb(size) + &on_node("volume_group", "g", group) + &on_node("logical_volume", "l", volume)
    };
    let maas = seeded(1);
    let workspace = applied(&maas, &stack(50));
    let resized = workspace.config(&stack(60)).apply();
    for run in [resized, apply_with(&workspace, &["-replace=maas_block_device.d"])] {
        let is_quiet = run.warnings().iter().all(|it| !it.says("in use"));
        run.assert_ok().check(is_quiet, "a warning that the plan makes moot");
    }
    let run = workspace.destroy();
    run.assert_ok().check(run.warnings().is_empty(), "a warning");
}

#[test]
fn a_device_without_a_hostname_is_its_nics() {
    let devices = |numbers: &str| {
        format!(
            "locals {{ n = {numbers} }}\nresource \"maas_device\" \"d\" {{\ncount = length(local.n)\n\
             network_interfaces {{ mac_address = local.mac[local.n[count.index]] }}\n}}"
        )
    };
    let maas = seeded(0);
    let workspace = applied(&maas, &devices("[1, 2]"));
    let first = workspace.state()["maas_device.d[0]"].id();
    let run = workspace.config(&devices("[2]")).apply();
    run.assert_ok().assert_actions(&[("maas_device.d[0]", Replace), ("*", Delete)]);
    let left = maas.api.get("devices/");
    assert_eq!(items(&left).len(), 1);
    assert_ne!(left[0]["system_id"], first);
}
