//! A release erases the disks as was asked, or does not happen.

use maas_harness::{allow_warnings, json};

use crate::*;

const VARIABLE: &str = "MAAS_ERASE_ON_RELEASE";

fn instance(name: &str, index: usize, more: &str) -> String {
    format!(
        "resource \"maas_instance\" \"{name}\" {{\n\
         allocate_params {{ system_id = local.machines[{index}] }}\n{more}\n}}\n"
    )
}

fn set(maas: &Maas, name: &str, value: &str) {
    let reply = maas.api.send("POST", "maas/?op=set_config", &[("name", name), ("value", value)]);
    assert!(reply.is_ok());
}

fn erases(maas: &Maas) -> Vec<Value> {
    maas.machines.iter().map(|id| host(maas, id)["erase"].clone()).collect()
}

fn mode(secure: bool, quick: bool) -> Value {
    json!({"secure": secure, "quick": quick})
}

/// One instance for each way to erase, on a site that erases quickly on every release.
fn on_a_hasty_site(maas: &Maas) -> Workspace<'_> {
    let ways = ["secure_erase", "erase", "quick_erase"].into_iter().enumerate();
    let each = |(index, way)| instance(way, index, &format!("release_params {{ {way} = true }}"));
    let workspace = workspace(maas, &ways.map(each).collect::<String>());
    workspace.apply().assert_ok();
    set(maas, "enable_disk_erasing_on_release", "true");
    set(maas, "disk_erase_with_secure_erase", "false");
    set(maas, "disk_erase_with_quick_erase", "true");
    workspace
}

#[test]
fn a_site_that_imposes_a_weaker_erase_stops_the_release() {
    let Some(maas) = sandbox(3).version("3.7").start() else { return };
    let workspace = on_a_hasty_site(&maas);
    workspace.destroy().assert_warning("The apply fails unless").assert_errors(&[
        ("", "`disk_erase_with_secure_erase` is off"),
        ("", "`disk_erase_with_quick_erase` is on"),
    ]);
    assert_eq!(erases(&maas), [Value::Null, Value::Null, mode(false, true)]);
    assert_eq!(status(&maas, &maas.machines[0]), "Deployed");

    set(&maas, "disk_erase_with_secure_erase", "true");
    set(&maas, "disk_erase_with_quick_erase", "false");
    workspace.destroy().assert_ok();
    assert_eq!(erases(&maas)[..2], [mode(true, false), mode(true, false)]);
}

#[test]
fn the_request_outranks_the_site_on_3_4() {
    let Some(maas) = sandbox(3).version("3.4").start() else { return };
    on_a_hasty_site(&maas).destroy().assert_ok();
    assert_eq!(erases(&maas), [mode(true, false), mode(false, false), mode(false, true)]);
}

#[test]
fn the_provider_argument_erases_all_that_the_run_releases() {
    let Some(maas) = sandbox(3).version("3.7").start() else { return };
    let config = instance("plain", 0, "")
        + &instance("quick", 1, "release_params { quick_erase = true }")
        + &instance("kept", 2, "keep_on_destroy = true");
    let workspace = workspace(&maas, &config);
    workspace.apply().assert_ok();
    workspace.provider("erase_on_release = true").plan().assert_empty();
    workspace.destroy().assert_ok().assert_warning("erases every disk of");
    assert_eq!(erases(&maas), [mode(false, false), mode(false, true), Value::Null]);
    assert_eq!(status(&maas, &maas.machines[2]), "Deployed");
}

#[test]
fn the_variable_counts_for_one_run_and_a_saved_plan_needs_it_again() {
    allow_warnings(&["A machine's disks will be erased"]);
    let Some(maas) = sandbox(2).version("3.7").start() else { return };
    let mut workspace = workspace(&maas, &(instance("a", 0, "") + &instance("b", 1, "")));
    workspace.env(VARIABLE, "ture").plan().assert_errors(&[("", "Set it to true")]);
    workspace.env(VARIABLE, " True\r").apply().assert_ok();

    workspace.config(&instance("b", 1, "")).save_plan().assert_warning("erases every disk");
    workspace.env(VARIABLE, "");
    maas.without_writes(|| workspace.apply_saved()).assert_errors(&[("", "this apply lacks it")]);
    workspace.env(VARIABLE, "1").save_plan().assert_ok();
    workspace.apply_saved().assert_ok();

    workspace.env(VARIABLE, "").destroy().assert_ok();
    assert_eq!(erases(&maas), [mode(false, false), Value::Null]);
}

#[test]
fn a_failed_create_erases_only_if_the_deployment_began() {
    let Some(maas) = sandbox(2).version("3.7").manual_hardware().start() else { return };
    let refused = instance("b", 1, r#"deploy_params { distro_series = "nosuch" }"#);
    let workspace = workspace(&maas, &(instance("a", 0, "") + &refused));
    let applying = workspace.provider("erase_on_release = true").spawn_apply();
    maas.api.wait_for_status(&maas.machines[0], "Deploying");
    maas.hardware(&[&maas.machines[0], "failed-deployment"]);
    maas.automatic_hardware();
    applying.wait().assert_errors(&[("", "Installation failed"), ("", "not a valid")]);
    assert_eq!(erases(&maas), [mode(false, false), Value::Null]);
}

#[test]
fn an_erase_that_somebody_forestalls_is_an_error() {
    allow_warnings(&["The machine was released"]);
    let Some(maas) = sandbox(1).start() else { return };
    let workspace = workspace(&maas, &instance("a", 0, "release_params { erase = true }"));
    workspace.apply().assert_ok();
    workspace.config("").save_plan().assert_ok();
    operate(&maas, &maas.machines[0], "release");
    workspace.apply_saved().assert_errors(&[("", "may still hold its data")]);
    workspace.apply().assert_ok();
}

#[test]
fn a_failed_erase_is_tried_again() {
    let Some(maas) = sandbox(1).usually("3.4").manual_hardware().start() else { return };
    let (id, before) = (&maas.machines[0], all_looks(&maas));
    let workspace = workspace(&maas, &with(&dressed("a", 0), "release_params { erase = true }"));
    let applying = workspace.spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    maas.hardware(&[id, "deployed"]);
    applying.wait().assert_ok();
    let destroying = workspace.spawn(&["destroy", "-json", "-auto-approve"]);
    maas.api.wait_for_status(id, "Disk erasing");
    maas.hardware(&[id, "failed-erasing"]);
    destroying.wait().assert_errors(&[("", "Failed to erase disks")]);
    maas.automatic_hardware();
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}
