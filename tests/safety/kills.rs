//! After a kill, the next apply finishes what it can, and names the rest.

use maas_harness::{Setup, Signal, Workspace, json};

use crate::recovery_files;

#[test]
fn an_object_that_missed_the_state_comes_with_its_import_block() {
    let maas = Setup::new().machines(1).start_sandbox();
    let workspace = Workspace::new(&maas);
    workspace.config(r#"resource "maas_fabric" "a" { name = "back" }"#);
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "writes": true}));
    let mut running = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();

    workspace.apply().assert_errors(&[("name", "to = maas_fabric.NAME")]);
    assert_eq!(recovery_files(&workspace).len(), 0);
}

#[test]
fn a_dead_bmc_that_was_not_yet_tried_still_falls_back() {
    let maas = Setup::new().machines(1).start_sandbox();
    maas.api.put(&format!("machines/{}/", maas.machines[0]), &[("power_type", "manual")]);
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true").config(
        r#"resource "maas_power" "a" {
             machine            = local.machines[0]
             power_type         = "ipmi"
             address            = local.bmc[66]
             fallback_to_manual = true
           }"#,
    );
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "field": "power_type"}));
    let mut running = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();

    workspace.apply().assert_ok().assert_warning("has manual power");
    assert_eq!(maas.api.machine(&maas.machines[0])["power_type"], "manual");
    assert_eq!(recovery_files(&workspace).len(), 0);
}

#[test]
fn a_machine_imported_after_a_kill_goes_to_no_second_instance() {
    let maas = Setup::new().machines(2).start_sandbox();
    let workspace = Workspace::new(&maas);
    let instance = |name: &str| format!("resource \"maas_instance\" \"{name}\" {{}}\n");
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "deploy"}));
    let mut applying = workspace.config(&instance("a")).spawn_apply();
    let held = maas.sandbox().wait_until_held();
    applying.signal(Signal::KILL);
    applying.wait();
    maas.sandbox().clear_faults();
    let left = maas.machines.iter().find(|id| held[0].path.contains(*id)).unwrap();
    maas.api.wait_for_status(left, "Deployed");

    let import = format!("import {{\n to = maas_instance.a\n id = {left:?}\n}}\n");
    workspace.config(&(import + &instance("a") + &instance("b"))).apply().assert_ok();
    assert_ne!(workspace.state()["maas_instance.b"].id(), *left);
}
