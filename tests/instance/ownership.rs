//! A machine is released only while it is provably the instance's.

use maas_harness::{Action::*, EDIT_WINDOW, allow_warnings, json, oracle};

use crate::*;

fn release(maas: &Maas, system_id: &str) {
    operate(maas, system_id, "release");
    maas.api.wait_for_status(system_id, "Ready");
}

fn deploy(maas: &Maas, system_id: &str) {
    operate(maas, system_id, "deploy");
    maas.api.wait_for_status(system_id, "Deployed");
}

fn released_broken_rescued_and_taken(version: &str) {
    allow_warnings(&[
        "The machine was taken by somebody else",
        "The machine may no longer be this instance's",
        "The machine was released",
        "The machine is not running",
    ]);
    let Some(maas) = sandbox(5).version(version).start() else { return };
    let before = all_looks(&maas);
    let names = ["released", "broken", "rescued", "taken", "late"];
    let config: String = names.iter().enumerate().map(|(i, name)| dressed(name, i)).collect();
    let workspace = workspace(&maas, &config);
    workspace.apply().assert_ok();
    let [released, broken, rescued, taken, late] = &maas.machines[..] else { unreachable!() };

    release(&maas, released);
    operate(&maas, broken, "mark_broken");
    operate(&maas, rescued, "rescue_mode");
    maas.api.wait_for_status(rescued, "Rescue mode");
    release(&maas, taken);
    deploy(&maas, taken);
    let plan = maas.without_writes(|| workspace.plan());
    plan.assert_actions(&[("maas_instance.released", Replace), ("maas_instance.taken", Create)]);
    plan.assert_warning("is Broken").assert_warning("is Rescue mode").assert_warning("taken by");
    operate(&maas, rescued, "exit_rescue_mode");
    maas.api.wait_for_status(rescued, "Deployed");

    // Between the plan and the apply, another workspace with the same key takes a machine.
    workspace.config("");
    workspace.save_plan().assert_ok();
    release(&maas, late);
    deploy(&maas, late);
    let theirs = [taken, late].map(|id| looks(&maas, id));
    // MAAS 3.4 no longer shows whose the broken machine is.
    workspace.apply_saved().assert_ok().assert_warning("taken by").allow_warning("is Broken");
    assert_eq!([taken, late].map(|id| looks(&maas, id)), theirs);
    assert_eq!(
        [released, rescued].map(|id| looks(&maas, id)),
        [&before[0], &before[2]].map(Clone::clone)
    );
    assert_eq!(maas.api.machine(broken)["hostname"], "node-0002");
}

#[test]
fn released_broken_rescued_and_taken_on_3_7() {
    released_broken_rescued_and_taken("3.7");
}

#[test]
fn released_broken_rescued_and_taken_on_3_4() {
    released_broken_rescued_and_taken("3.4");
}

#[test]
fn a_locked_machine_explains_itself_and_a_tainted_one_is_put_back() {
    allow_warnings(&["A deployed machine will be released"]);
    let Some(maas) = seeded(2).start() else { return };
    let before = all_looks(&maas);
    let workspace = workspace(&maas, &dressed("a", 0));
    workspace.apply().assert_ok();
    operate(&maas, &maas.machines[0], "lock");
    let refused = maas.without_writes(|| workspace.destroy());
    refused.assert_errors(&[("", "is locked. Unlock it")]);

    operate(&maas, &maas.machines[0], "unlock");
    workspace.run(&["taint", "maas_instance.a"]).assert_ok();
    workspace.config(&dressed("a", 1)).apply().assert_ok();
    assert_eq!(looks(&maas, &maas.machines[0]), before[0]);
}

const RUNNING: &str = r##"
    resource "maas_instance" "a" {
      allocate_params {
        zone          = "zone-c"
        min_cpu_count = 512
      }
      deploy_params {
        distro_series  = "jammy"
        user_data      = "#cloud-config"
        enable_hw_sync = false
      }
      network_interfaces {
        name        = "eth0"
        subnet_cidr = "10.20.0.0/16"
      }
    }"##;

#[test]
fn an_import_never_plans_a_release() {
    allow_warnings(&["Recorded without a write"]);
    let Some(maas) = seeded(1).start() else { return };
    let id = &maas.machines[0];
    let workspace = workspace(&maas, &RUNNING.replace("zone-c", "zone-a").replace("512", "2"));
    workspace.write("imports.tf", "import {\n  to = maas_instance.a\n  id = \"node-0001\"\n}");
    workspace.plan().assert_errors(&[("", "not Deployed")]);
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[("distro_series", "jammy")]);
    maas.api.wait_for_status(id, "Deployed");
    maas.without_writes(|| workspace.apply()).assert_ok().assert_actions(&[("*", Update)]);
    workspace.plan().assert_empty();

    // It has no agent name, and a later deployment with the same key is still told apart.
    let imported = workspace.state().raw;
    workspace.write("imports.tf", "").destroy().assert_ok();
    assert_eq!(status(&maas, id), "Ready");
    let destroy = || {
        let arguments = ["destroy", "-json", "-auto-approve", "-refresh=false"];
        maas.without_writes(|| workspace.set_state(&imported).run(&arguments))
    };
    // One that runs from memory has no installation of its own to be told apart by.
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[("ephemeral_deploy", "true")]);
    maas.api.wait_for_status(id, "Deployed");
    destroy().assert_ok().assert_warning("was not released");
    release(&maas, id);
    deploy(&maas, id);
    destroy().assert_ok().assert_warning("taken by");
}

#[test]
fn the_official_providers_state_plans_no_release() {
    let Some(maas) = seeded(1).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    let attributes = json!({
        "id": id, "hostname": "node-0001", "timeouts": null, "release_params": [],
        "allocate_params": [{"hostname": "", "system_id": "", "zone": "zone-c", "pool": "",
            "architecture": "", "min_cpu_count": 512, "min_memory": 0, "tags": null}],
        "deploy_params": [{"distro_series": "jammy", "hwe_kernel": "", "user_data": "#cloud-config",
            "enable_hw_sync": false, "ephemeral": false}],
        "network_interfaces": [{"name": "eth0", "subnet_cidr": SUBNET, "ip_address": ""}],
    });
    let state = json!({
        "version": 4, "terraform_version": "1.11.0", "serial": 1, "lineage": "a",
        "resources": [{"mode": "managed", "type": "maas_instance", "name": "a",
            "provider": "provider[\"terraform.local/maas/maas\"]",
            "instances": [{"schema_version": 0, "attributes": attributes}]}],
    });
    let workspace = workspace(&maas, RUNNING);
    workspace.set_state(&state.to_string());
    let run = maas.without_writes(|| workspace.apply());
    run.assert_ok().check(run.action("maas_instance.a") != Replace, "it is replaced");
    oracle::assert_matches(&maas, &workspace.state());
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas, id), "Ready");
}

#[test]
fn another_runs_edit_window_is_not_drift() {
    allow_warnings(&[EDIT_WINDOW]);
    let Some(maas) = sandbox(1).usually("3.4").start() else { return };
    let workspace = workspace(&maas, &dressed("a", 0));
    workspace.apply().assert_ok();
    let editor = Workspace::new(&maas);
    editor.provider("edit_deployed_machines = true").config(
        r#"
        resource "maas_interface_link" "a" {
          machine           = local.machines[0]
          network_interface = "eth1"
          subnet            = "10.20.0.0/16"
          mode              = "DHCP"
        }"#,
    );
    maas.sandbox().inject(json!({"fault": "hold", "op": "link_subnet"}));
    let editing = editor.spawn_apply();
    maas.sandbox().wait_until_held();
    assert_eq!(status(&maas, &maas.machines[0]), "Broken");
    let plan = workspace.plan();
    plan.assert_empty().check(plan.warnings().is_empty(), "it warns");
    maas.sandbox().clear_faults();
    editing.wait().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas, &maas.machines[0]), "Ready");
}
