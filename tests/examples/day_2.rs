//! The recipes of the Day 2 guide, as it prints them: each diff is applied before and after.

use maas_harness::Action::{self, *};
use maas_harness::{Maas, Need, Setup, Workspace, items, text};

use crate::pages::block;

const WIPED: &str = "Every disk is wiped";

/// The configuration on one side of the diff under `heading`: without the lines marked `other`.
fn side(heading: &str, other: char) -> String {
    let diff = block("docs/guides/day-2.md", heading, "diff");
    let lines = diff.lines().filter(|line| !line.starts_with(other));
    lines.map(|line| line.get(1..).unwrap_or_default().to_owned() + "\n").collect()
}

fn sandbox(machines: usize) -> Setup {
    Setup::new().needs(Need::Sandbox).machines(machines).hardware_millis(50)
}

/// Applies the recipe's first side, and leaves its second in the workspace.
fn before<'a>(maas: &'a Maas, heading: &str) -> Workspace<'a> {
    let workspace = Workspace::new(maas);
    // Some recipes have a provider block of their own.
    workspace.write("provider.tf", "").config(&side(heading, '+')).apply().assert_ok();
    workspace.config(&side(heading, '-'));
    maas.sandbox().clear_logs();
    workspace
}

fn deployed(maas: &Maas) -> Vec<String> {
    let machines = maas.api.get("machines/?status=deployed");
    items(&machines)
        .iter()
        .map(|it| format!("{} {}", it["system_id"], it["ip_addresses"]))
        .collect()
}

/// Runs a recipe that leaves each host Deployed on its machine, with its addresses.
fn keeps_hosts(maas: &Maas, heading: &str, actions: &[(&str, Action)], warning: Option<&str>) {
    let workspace = before(maas, heading);
    let hosts = deployed(maas);
    let run = workspace.apply();
    run.assert_ok().assert_actions(actions);
    match warning {
        Some(text) => _ = run.assert_warning(text),
        None => assert_eq!(maas.sandbox().power_log(), []),
    }
    assert_eq!(deployed(maas), hosts);
    workspace.plan().assert_empty();
}

#[track_caller]
fn invoke(workspace: &Workspace, action: &str, host: &str) -> String {
    let argument = format!("-invoke=action.maas_{action}");
    let run = workspace.run(&["apply", "-json", "-auto-approve", &argument]);
    run.assert_ok().allow_warning("not running").allow_warning("not started");
    text(&workspace.maas.api.machine(host)["status_name"])
}

#[test]
fn a_new_image() {
    let Some(maas) = sandbox(4).start() else { return };
    keeps_hosts(&maas, "Move hosts to a new image", &[("*", Update)], Some(WIPED));
    assert_eq!(maas.api.machine("cp-2")["distro_series"], "noble");
    assert_eq!(maas.sandbox().most_down(), 1);
}

#[test]
fn a_larger_raid() {
    let Some(maas) = sandbox(1).start() else { return };
    keeps_hosts(&maas, "Resize a RAID", &[("*", Update)], Some(WIPED));
    let raids = maas.api.get(&format!("nodes/{}/raids/", maas.machines[0]));
    assert_eq!(raids[0]["size"].as_u64().unwrap().div_ceil(1_000_000_000), 80);
}

#[test]
fn a_failed_deployment() {
    let Some(maas) = sandbox(1).manual_hardware().start() else { return };
    let (workspace, id) = (before(&maas, "A deployment fails"), &maas.machines[0]);
    let applying = workspace.spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    maas.hardware(&[id, "failed-deployment"]);
    applying.wait().assert_errors(&[("", "installation log")]);
    assert_eq!(maas.api.machine(id)["status_name"], "Broken");
    assert_eq!(workspace.state().managed().count(), 0);
}

#[test]
fn a_new_vid() {
    let Some(maas) = sandbox(1).start() else { return };
    keeps_hosts(&maas, "Renumber a VLAN", &[("*", Update)], None);
    assert_eq!(maas.api.get("subnets/cidr:198.51.100.0/24/")["vlan"]["vid"], 121);
}

#[test]
fn a_new_nic() {
    let Some(maas) = sandbox(1).start() else { return };
    keeps_hosts(&maas, "Swap a NIC", &[("maas_interface_physical.boot", Update)], None);
    assert_eq!(maas.api.machine("node-0001")["boot_interface"]["mac_address"], "52:54:00:77:00:01");
}

#[test]
fn a_new_motherboard() {
    let Some(maas) = sandbox(0).start() else { return };
    keeps_hosts(&maas, "Swap a motherboard", &[("maas_machine.web", Update)], None);
    assert_eq!(maas.api.machine("web")["boot_interface"]["mac_address"], "52:54:00:88:00:01");
}

#[test]
fn a_new_name() {
    let Some(maas) = sandbox(0).start() else { return };
    keeps_hosts(&maas, "Rename a host", &[("*", Update)], None);
    assert_eq!(maas.api.machine("www")["status_name"], "Deployed");
}

#[test]
fn rescue_and_repair() {
    let Some(maas) = sandbox(1).needs(Need::Actions).start() else { return };
    let workspace = before(&maas, "Rescue a host");
    let status_after = |action| invoke(&workspace, action, "node-0001");
    assert_eq!(["rescue.enter", "rescue.exit"].map(status_after), ["Rescue mode", "Deployed"]);

    workspace.config(&side("Take a host out for repair", '-'));
    let repair = ["mark_broken.web", "mark_fixed.web", "power_cycle.web"];
    assert_eq!(repair.map(status_after), ["Broken", "Deployed", "Deployed"]);
    assert_eq!(maas.api.machine("node-0001")["power_state"], "on");
    workspace.plan().assert_empty();
}

#[test]
fn a_test_and_an_erase() {
    let Some(maas) = sandbox(1).needs(Need::Actions).manual_hardware().start() else { return };
    let (workspace, id) = (before(&maas, "Test or erase a machine"), &maas.machines[0]);
    for (action, status, event) in
        [("test", "Testing", "tested"), ("erase", "Disk erasing", "released")]
    {
        let argument = format!("-invoke=action.maas_{action}.spare");
        let applying = workspace.spawn(&["apply", "-json", "-auto-approve", &argument]);
        maas.api.wait_for_status(id, status);
        maas.hardware(&[id, event]);
        applying.wait().assert_ok();
        assert_eq!(maas.api.machine(id)["status_name"], "Ready");
    }
}

#[test]
fn a_host_goes() {
    let Some(maas) = sandbox(0).start() else { return };
    before(&maas, "Decommission a host").apply().assert_ok().assert_actions(&[("*", Delete)]);
    assert!(maas.api.find_machine("web").is_none());
    assert!(maas.sandbox().status_log().iter().any(|it| it.status == "Disk erasing"));
}
