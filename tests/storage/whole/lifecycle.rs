//! Drift, running hosts, import and destroy.

use maas_harness::Action::{Import, Replace, Update};
use maas_harness::{Need, Setup, Workspace, allow_warnings, oracle, text};

use super::{MIRROR, add_disk, mirror_with, sandbox, storage};
use crate::{held, meddle, partition, set_layout, uses};

const ADDRESS: &str = "maas_machine_storage.a";

const INSTANCE: &str = r#"
    resource "maas_instance" "a" {
      allocate_params { system_id = maas_machine_storage.a.id }
      lifecycle { replace_triggered_by = [maas_machine_storage.a.layout_id] }
    }"#;

fn layout_id(workspace: &Workspace) -> String {
    workspace.state()[ADDRESS].text("layout_id")
}

#[test]
fn drift_is_repaired_under_the_same_layout_id_and_destroy_brings_the_default_back() {
    let maas = sandbox(1);
    let (id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    add_disk(&maas, id, "sdc", "spinner", 4_000_000_000_000);
    let run = workspace.config(&storage("a", 0, MIRROR)).apply();
    run.assert_ok().check(run.warnings().is_empty(), "a correct plan is quiet");
    let (first, made) = (layout_id(&workspace), uses(&maas, id));
    assert_eq!(held(&maas, "sdb")["partitions"][0]["bootable"], true);

    let drifts: [&dyn Fn(); 3] = [
        &|| drop(partition(&maas, "sdc", 1 << 30)),
        &|| meddle(&maas, "vg0-root", &[("size", "1000000000")]),
        &|| set_layout(&maas, id, "lvm"),
    ];
    for drift in drifts {
        drift();
        workspace.apply().assert_ok().assert_actions(&[(ADDRESS, Update)]);
        oracle::assert_matches(&maas, &workspace.state());
        assert_eq!((&layout_id(&workspace), &uses(&maas, id)), (&first, &made));
    }

    // On a Ready machine, another disk takes the place of one that has gone.
    set_layout(&maas, id, "blank");
    maas.api.delete(&format!("nodes/{id}/blockdevices/sdb/"));
    add_disk(&maas, id, "sdd", "new", 100_000_000_000);
    maas.api.post(&format!("nodes/{id}/blockdevices/sdd/?op=add_tag"), &[("tag", "ssd")]);
    workspace.apply().assert_ok();
    assert_eq!(workspace.state()[ADDRESS]["devices"]["system"][1]["serial"], "new");
    assert_eq!(layout_id(&workspace), first);

    maas.api.post("maas/?op=set_config", &[("name", "default_storage_layout"), ("value", "lvm")]);
    workspace.destroy().assert_ok();
    assert_eq!(held(&maas, "vgroot-lvroot")["filesystem"]["mount_point"], "/");
    assert_eq!(held(&maas, "sdd")["used_for"], "Unused");
}

#[test]
fn a_running_host_changes_only_by_a_new_installation() {
    allow_warnings(&["A disk was swapped or removed"]);
    let maas = sandbox(1);
    let (id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let config = |maps: &str| workspace.config(&(storage("a", 0, maps) + INSTANCE));
    config(MIRROR).apply().assert_ok();

    maas.without_writes(|| {
        let respelled = MIRROR.replace("system", "os").replace("40GiB", "40960 MiB");
        config(&respelled).apply().assert_ok().assert_actions(&[(ADDRESS, Update)]);
        // The host must not be released for a layout that cannot be built.
        config(&mirror_with("40GiB", "1TB")).apply().assert_errors(&[("", "does not fit")]);
    });

    let larger = mirror_with("40GiB", "50%");
    let run = config(&larger).apply();
    run.assert_ok().assert_actions(&[(ADDRESS, Update), ("maas_instance.a", Replace)]);
    run.check(run.warnings().iter().all(|it| it.address != ADDRESS), "a moot warning");
    oracle::assert_matches(&maas, &workspace.state());
    assert_eq!(maas.api.machine(id)["status_name"], "Deployed");

    let untriggered = storage("a", 0, MIRROR) + &INSTANCE.replace("lifecycle", "# lifecycle");
    let run = maas.without_writes(|| workspace.config(&untriggered).apply());
    run.assert_errors(&[("", "is Deployed, and storage changes need Ready")]);

    let serial = text(&held(&maas, "sdb")["serial"]);
    meddle(&maas, "sdb", &[("serial", "replacement")]);
    config(&larger).plan().assert_empty().assert_warning(&format!("sdb (serial {serial:?})"));

    let alone = format!(
        "resource \"maas_instance\" \"a\" {{\nallocate_params {{ system_id = {id:?} }}\n}}"
    );
    maas.without_writes(|| workspace.config(&alone).apply()).assert_ok();
}

#[test]
fn a_host_is_not_reinstalled_for_the_disks_that_it_has() {
    allow_warnings(&["A disk was swapped or removed"]);
    let maas = sandbox(1);
    let (id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let config = |maps: &str| workspace.config(&(storage("a", 0, maps) + INSTANCE));
    let renamed = MIRROR.replace("system", "os");
    workspace.config(&storage("a", 0, MIRROR)).apply().assert_ok();
    // A new pick would take this disk, and put sda last.
    add_disk(&maas, id, "sdz", "A", 60_000_000_000);
    maas.api.post(&format!("nodes/{id}/blockdevices/sdz/?op=add_tag"), &[("tag", "ssd")]);
    config(MIRROR).apply().assert_ok();
    meddle(&maas, "sda", &[("serial", "zz")]);

    maas.without_writes(|| {
        config(&renamed).apply().assert_ok().assert_actions(&[(ADDRESS, Update)]);
        let rematched = renamed.replace(r#"pick = "smallest""#, r#"min_size = "70GB""#);
        config(&rematched).apply().assert_ok().assert_actions(&[(ADDRESS, Update)]);
    });
    let by_id = INSTANCE.replace("lifecycle", "# lifecycle");
    workspace.config(&(storage("a", 0, &renamed) + &by_id));
    let plan = workspace.run(&["plan", "-json", &format!("-replace={ADDRESS}")]);
    plan.assert_ok().assert_actions(&[(ADDRESS, Replace)]);
}

#[test]
fn generated_configuration_plans_no_change_and_its_destroy_writes_nothing() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).needs(Need::Query).machines(3).start()
    else {
        return;
    };
    set_layout(&maas, &maas.machines[1], "lvm");
    add_disk(&maas, &maas.machines[2], "sdc", "shared", 4_000_000_000_000);
    add_disk(&maas, &maas.machines[2], "sdd", "shared", 1_000_000_000_000);
    let cached = r#"
        bcaches = { b = { backing = "slow", cache = "fast", fs_type = "xfs", mount_point = "/srv" } }
        disks = {
          slow = { match = { pick = "largest" } }
          fast = { match = { serial = "shared", max_size = "1TB" } }"#;
    let maker = Workspace::new(&maas);
    maker.config(&storage("a", 2, &mirror_with("disks = {", cached))).apply().assert_ok();

    maas.without_writes(|| {
        let listing = Workspace::new(&maas);
        listing.write(
            "all.tfquery.hcl",
            "list \"maas_machine_storage\" \"all\" {\nprovider = maas\n}\n",
        );
        listing.run(&["query", "-json", "-generate-config-out=made.tf"]).assert_ok();
        listing.apply().assert_ok().assert_actions(&[("*", Import)]);
        assert_eq!(listing.state().managed().count(), 3);
        oracle::assert_matches(&maas, &listing.state());
        listing.destroy().assert_ok();

        let importing = Workspace::new(&maas);
        importing.config(&format!("import {{\nto = {ADDRESS}\nid = \"node-0003\"\n}}\n"));
        importing.run(&["plan", "-json", "-generate-config-out=made.tf"]).assert_ok();
        importing.apply().assert_ok().assert_actions(&[(ADDRESS, Import)]);
        importing.plan().assert_empty();

        // The same layout in other words must not set off a `replace_triggered_by`.
        let imported = layout_id(&importing);
        importing.write("made.tf", "").config(&storage("a", 2, &mirror_with("disks = {", cached)));
        importing.apply().assert_ok();
        assert_eq!(layout_id(&importing), imported);
        importing.destroy().assert_ok();
    });
}

#[test]
fn values_that_are_unknown_at_the_plan_are_checked_and_applied() {
    let maas = sandbox(1);
    let workspace = Workspace::new(&maas);
    for size in ["30GB", "20GB"] {
        let source = format!("resource \"terraform_data\" \"size\" {{ input = {size:?} }}\n");
        let maps = mirror_with("\"40GiB\"", "terraform_data.size.output");
        workspace.config(&(source + &storage("a", 0, &maps))).apply().assert_ok();
        oracle::assert_matches(&maas, &workspace.state());
    }
    workspace.plan().assert_empty();
}

#[test]
fn the_single_disk_types_leave_what_a_whole_layout_takes_over() {
    allow_warnings(&["This replaces part of the storage layout"]);
    let maas = sandbox(1);
    let workspace = Workspace::new(&maas);
    workspace.config(&crate::mirrored(90, crate::ROOT)).apply().assert_ok();
    workspace.config(&storage("a", 0, &mirror_with("512MiB", "1GB"))).apply().assert_ok();
    oracle::assert_matches(&maas, &workspace.state());
    workspace.plan().assert_empty();
}

#[test]
fn the_default_layout_comes_back_where_maas_ignores_the_request_for_it() {
    let maas = Setup::new().machines(1).manual_hardware().start_sandbox();
    let (id, workspace) = (&maas.machines[0], Workspace::new(&maas));
    let default = uses(&maas, id);
    workspace.config(&storage("a", 0, MIRROR)).apply().assert_ok();
    maas.api.post(&format!("machines/{id}/?op=commission"), &[("skip_storage", "true")]);
    for op in ["mark_broken", "mark_fixed", "restore_storage_configuration"] {
        maas.api.post(&format!("machines/{id}/?op={op}"), &[]);
    }
    assert_ne!(uses(&maas, id), default);
    workspace.destroy().assert_ok();
    assert_eq!(uses(&maas, id), default);
}
