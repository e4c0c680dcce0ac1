//! A machine has its links back before anybody else can take it, and a destroy ends with a release.

use maas_harness::{Action::*, Run, Running, Signal, allow_warnings, json};

use crate::*;

const ADDRESS: &str = "10.20.9.1";
const DESTROY: [&str; 3] = ["destroy", "-json", "-auto-approve"];

/// Checks the first machine at the moment of its release, when the next user can first have it.
fn assert_clean_at_release(maas: &Maas, before: &Value, start: impl FnOnce() -> Running) -> Run {
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "release"}));
    let running = start();
    maas.sandbox().wait_until_held();
    assert_eq!(&looks(maas, &maas.machines[0]), before);
    maas.sandbox().clear_faults();
    running.wait()
}

fn kill_after(maas: &Maas, op: &str, start: impl FnOnce() -> Running) {
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": op}));
    let mut running = start();
    maas.sandbox().wait_until_held();
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();
}

fn fail_deployment(maas: &Maas, applying: Running) -> Running {
    maas.api.wait_for_status(&maas.machines[0], "Deploying");
    maas.hardware(&[&maas.machines[0], "failed-deployment"]);
    applying
}

fn every_release_comes_after_the_links(version: &str) {
    allow_warnings(&["A deployed machine will be released"]);
    let Some(maas) = sandbox(1).version(version).manual_hardware().start() else { return };
    let before = looks(&maas, &maas.machines[0]);
    let config = dressed("a", 0);
    let workspace = workspace(&maas, &config);
    assert_clean_at_release(&maas, &before, || fail_deployment(&maas, workspace.spawn_apply()))
        .assert_errors(&[("", "Installation failed")]);
    maas.automatic_hardware();
    workspace.config(&with(&config, r#"deploy_params { distro_series = "nosuch" }"#));
    assert_clean_at_release(&maas, &before, || workspace.spawn_apply())
        .assert_errors(&[("", "not a valid")]);

    workspace.config(&config).apply().assert_ok();
    workspace.config(&config.replace(ADDRESS, "10.20.9.2"));
    let replaced = assert_clean_at_release(&maas, &before, || workspace.spawn_apply());
    replaced.assert_ok().assert_actions(&[("*", Replace)]);
    maas.sandbox().clear_logs();
    assert_clean_at_release(&maas, &before, || workspace.spawn(&DESTROY)).assert_ok();
    assert_eq!(maas.sandbox().power_log().len(), 1);
}

#[test]
fn every_release_comes_after_the_links_on_3_7() {
    every_release_comes_after_the_links("3.7");
}

#[test]
fn every_release_comes_after_the_links_on_3_4() {
    every_release_comes_after_the_links("3.4");
}

#[test]
fn a_link_that_somebody_added_stays_and_ours_goes() {
    let Some(maas) = sandbox(1).version("3.7").start() else { return };
    let id = &maas.machines[0];
    let workspace = workspace(&maas, &dressed("a", 0));
    workspace.apply().assert_ok();
    operate(&maas, id, "mark_broken");
    let nic = maas.api.machine(id)["boot_interface"].clone();
    let subnet = text(&nic["links"][0]["subnet"]["id"]);
    let link = [("mode", "STATIC"), ("subnet", &subnet), ("ip_address", "10.20.9.77")];
    maas.api.post(&format!("nodes/{id}/interfaces/{}/?op=link_subnet", nic["id"]), &link);
    workspace.destroy().assert_ok();
    assert_eq!(maas.api.machine(id)["ip_addresses"], json!(["10.20.9.77"]));
}

#[test]
fn a_machine_that_keeps_our_address_is_not_released() {
    let Some(maas) = sandbox(1).usually("3.4").start() else { return };
    let before = all_looks(&maas);
    let workspace = workspace(&maas, &dressed("a", 0));
    workspace.apply().assert_ok();
    let refusal = json!({"fault": "status", "status": 400, "op": "unlink_subnet", "count": 0});
    maas.sandbox().inject(refusal);
    workspace.destroy().assert_errors(&[("", "still has 10.20.9.1")]);
    assert_eq!(status(&maas, &maas.machines[0]), "Broken");
    maas.sandbox().clear_faults();
    workspace.plan().assert_actions(&[("*", Replace)]).assert_warning("did not finish");
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}

#[test]
fn a_half_released_machine_that_somebody_took_since_is_left() {
    allow_warnings(&["The machine was not released"]);
    let Some(maas) = sandbox(1).usually("3.4").start() else { return };
    let id = &maas.machines[0];
    let workspace = workspace(&maas, &dressed("a", 0));
    workspace.apply().assert_ok();
    kill_after(&maas, "mark_broken", || workspace.spawn(&DESTROY));
    for op in ["release", "deploy", "mark_broken"] {
        operate(&maas, id, op);
    }
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas, id), "Broken");
}

#[test]
fn a_kill_while_a_failed_create_gives_back_leaks_nothing() {
    let Some(maas) = sandbox(1).usually("3.4").manual_hardware().start() else { return };
    let before = all_looks(&maas);
    let workspace = workspace(&maas, &dressed("a", 0));
    kill_after(&maas, "mark_broken", || fail_deployment(&maas, workspace.spawn_apply()));
    maas.automatic_hardware();
    workspace.apply().assert_ok().assert_warning("left a machine unreleased");
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
    assert_no_notes(&workspace);
}

#[test]
fn a_vm_host_keeps_running_without_force() {
    let Some(maas) = sandbox(1).needs(Need::Simulator).start() else { return };
    let workspace = workspace(&maas, &dressed("a", 0));
    workspace.apply().assert_ok();
    change_host(&maas, &maas.machines[0], json!({"vm_host": true}));
    maas.without_writes(|| workspace.destroy()).assert_errors(&[("", "runs the VM host")]);
    let forced = with(&dressed("a", 0), "release_params { force = true }");
    workspace.config(&forced).apply().assert_ok();
    workspace.destroy().assert_ok();
    assert_eq!(status(&maas, &maas.machines[0]), "Ready");
}

#[test]
fn a_destroy_that_the_bmc_foiled_is_finished_by_the_next() {
    let Some(maas) = sandbox(2).usually("3.4").start() else { return };
    let before = all_looks(&maas);
    let plain =
        "resource \"maas_instance\" \"b\" {\n allocate_params { hostname = \"node-0002\" }\n}";
    let workspace = workspace(&maas, &format!("{}\n{plain}", dressed("a", 0)));
    workspace.apply().assert_ok();
    let set_bmcs = |answers: bool| {
        maas.machines
            .iter()
            .for_each(|id| change_host(&maas, id, json!({"bmc_reachable": answers})));
    };
    set_bmcs(false);
    // Without MAAS's reply, only the status shows that the release came to nothing.
    maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": "release"}));
    let cause = if maas.version == "3.4" { "Releasing failed" } else { "exit status 1" };
    workspace.destroy().assert_errors(&[("", cause), ("", "The release failed")]);
    set_bmcs(true);
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}
