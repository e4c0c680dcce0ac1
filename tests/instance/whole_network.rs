//! `network`: wired before the deployment, changed in place, and put back before the release.

use maas_harness::{Action::*, Running, Signal, allow_warnings, oracle};

use crate::*;

const DESTROY: [&str; 3] = ["destroy", "-json", "-auto-approve"];
const EDITING: &str = "recovery_dir = \"recovery\"\nedit_deployed_machines = true";

/// Renames two NICs, and takes the boot NIC's link away.
const BONDED: &str = r#"
resource "maas_instance" "a" {
  network = {
    ethernets = { left = { match = { name = "eth0" } }, right = { match = { name = "eth1" } } }
    bonds     = { bond0 = { interfaces = ["left", "right"], mode = "active-backup", mtu = 1400 } }
    bridges   = { br0 = { interfaces = ["bond0"], addresses = ["10.20.9.1"] } }
  }
}"#;

fn addresses(maas: &Maas) -> Value {
    maas.api.machine(&maas.machines[0])["ip_addresses"].clone()
}

/// The machine's looks, with the MTU that is set on each interface.
fn network(maas: &Maas) -> Value {
    let machine = maas.api.machine(&maas.machines[0]);
    let mtus = items(&machine["interface_set"]).iter().map(|nic| nic["params"]["mtu"].as_u64());
    json!([looks(maas, &maas.machines[0]), Vec::from_iter(mtus.map(|mtu| mtu.unwrap_or(0)))])
}

/// Holds a run just after its first request `op`.
fn held_after(maas: &Maas, op: &str, start: impl FnOnce() -> Running) -> Running {
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": op}));
    let running = start();
    maas.sandbox().wait_until_held();
    running
}

fn kill_after(maas: &Maas, op: &str, start: impl FnOnce() -> Running) {
    let mut running = held_after(maas, op, start);
    running.signal(Signal::KILL);
    running.wait();
    maas.sandbox().clear_faults();
}

fn it_is_put_back_before_every_release(version: &str) {
    let Some(maas) = sandbox(1).version(version).manual_hardware().start() else { return };
    let (id, before) = (&maas.machines[0], network(&maas));
    let at_release = |start: &dyn Fn() -> Running| {
        let running = held_after(&maas, "release", start);
        assert_eq!(network(&maas), before);
        maas.sandbox().clear_faults();
        running.wait()
    };
    let workspace = workspace(&maas, BONDED);
    at_release(&|| {
        let applying = workspace.spawn_apply();
        maas.api.wait_for_status(id, "Deploying");
        maas.hardware(&[id, "failed-deployment"]);
        applying
    })
    .assert_errors(&[("", "The deployment failed")]);

    maas.automatic_hardware();
    maas.sandbox().inject(json!({"fault": "status", "status": 400, "op": "create_bridge"}));
    at_release(&|| workspace.spawn_apply()).assert_errors(&[("network", "node-0001")]);

    let (run, requests) = maas.sandbox().record(|| workspace.apply());
    run.assert_ok();
    assert_eq!((count(&requests, "mark_broken"), addresses(&maas)), (0, json!(["10.20.9.1"])));
    workspace.plan().assert_empty();
    at_release(&|| workspace.spawn(&DESTROY)).assert_ok();
    assert_no_notes(&workspace);
}

#[test]
fn it_is_put_back_before_every_release_on_3_7() {
    it_is_put_back_before_every_release("3.7");
}

#[test]
fn it_is_put_back_before_every_release_on_3_4() {
    it_is_put_back_before_every_release("3.4");
}

#[test]
fn an_address_that_a_release_moves_from_a_bridge_to_its_nic_goes_too() {
    let Some(maas) = sandbox(1).start() else { return };
    let before = network(&maas);
    let bridged = r#"resource "maas_instance" "a" {
      network = {
        ethernets = { eth0 = {} }
        bridges   = { br0 = { interfaces = ["eth0"], addresses = ["10.20.9.1"] } }
      }
    }"#;
    let workspace = workspace(&maas, bridged);
    workspace.apply().assert_ok();
    operate(&maas, &maas.machines[0], "release");
    maas.api.wait_for_status(&maas.machines[0], "Ready");
    assert_eq!(addresses(&maas), json!(["10.20.9.1"]));
    workspace.destroy().assert_ok();
    assert_eq!(network(&maas), before);
}

#[test]
fn a_kill_while_it_is_wired_or_put_back_loses_nothing() {
    let Some(maas) = sandbox(1).start() else { return };
    let before = network(&maas);
    let workspace = workspace(&maas, BONDED);
    kill_after(&maas, "create_bond", || workspace.spawn_apply());
    let elsewhere = workspace.fork();
    elsewhere.provider(&format!("recovery_dir = {:?}", workspace.dir().join("recovery")));
    elsewhere.apply().assert_ok();
    assert_eq!(addresses(&maas), json!(["10.20.9.1"]));
    kill_after(&maas, "link_subnet", || elsewhere.spawn(&DESTROY));
    elsewhere.destroy().assert_ok();
    assert_eq!(network(&maas), before);
    assert_no_notes(&workspace);
}

#[test]
fn a_change_or_drift_is_an_edit_and_never_a_reinstall() {
    allow_warnings(&["Interfaces cannot be changed"]);
    let Some(maas) = sandbox(1).start() else { return };
    let (id, before) = (&maas.machines[0], network(&maas));
    let workspace = workspace(&maas, BONDED);
    workspace.apply().assert_ok();
    workspace.config(&BONDED.replace("10.20.9.1", "10.20.9.2"));
    maas.without_writes(|| workspace.apply())
        .assert_actions(&[("*", Update)])
        .assert_errors(&[("network", "edit_deployed_machines")]);

    maas.sandbox().clear_logs();
    let (run, requests) = maas.sandbox().record(|| workspace.provider(EDITING).apply());
    run.assert_ok().assert_actions(&[("*", Update)]).assert_warning("not the running OS");
    assert_eq!(count(&requests, "mark_broken"), 1);
    assert_eq!(workspace.state()["maas_instance.a"]["ip_address"], "10.20.9.2");
    oracle::assert_matches(&maas, &workspace.state());

    let nic = &maas.api.machine(id)["boot_interface"]["id"];
    maas.api.put(&format!("nodes/{id}/interfaces/{nic}/"), &[("name", "stray")]);
    workspace.apply().assert_ok().assert_actions(&[("*", Update)]);
    assert_eq!(maas.api.machine(id)["boot_interface"]["name"], "left");
    workspace.plan().assert_empty();
    assert!(maas.sandbox().power_log().is_empty());
    workspace.destroy().assert_ok();
    assert_eq!(network(&maas), before);
}

#[test]
fn a_network_that_the_machine_has_is_added_or_imported_without_a_write() {
    let Some(maas) = sandbox(1).start() else { return };
    let before = network(&maas);
    let linked = format!(
        "resource \"maas_instance\" \"a\" {{\n network_interfaces {{\n subnet_cidr = \"{SUBNET}\"\n \
         ip_address = \"10.20.9.1\"\n}}\n}}"
    );
    let whole = r#"resource "maas_instance" "a" {
      network = { ethernets = { eth0 = { addresses = ["10.20.9.1"] } } }
    }"#;
    let workspace = workspace(&maas, &linked);
    workspace.apply().assert_ok();
    let run = maas.without_writes(|| workspace.config(whole).apply());
    run.assert_ok().assert_actions(&[("*", Update)]).check(run.warnings().is_empty(), "a warning");
    workspace.plan().assert_empty();

    let import = format!("import {{\n to = maas_instance.a\n id = \"node-0001\"\n}}\n{whole}");
    let importing = crate::workspace(&maas, &import);
    maas.without_writes(|| importing.apply()).assert_ok();
    importing.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(network(&maas), before);
}

#[test]
fn a_network_that_cannot_be_built_takes_no_machine_for_good() {
    let Some(maas) = sandbox(1).start() else { return };
    let before = network(&maas);
    let workspace = workspace(&maas, &BONDED.replace("addresses", "adresses"));
    workspace.plan().assert_errors(&[("", "`addresses`")]);
    let both = BONDED.replace("network =", "network_interfaces { name = \"eth0\" }\nnetwork =");
    workspace.config(&both).plan().assert_errors(&[("network", "network_interfaces")]);
    workspace.config(&BONDED.replace("eth1", "eth9")).apply().assert_errors(&[("", "node-0001")]);
    assert_eq!(network(&maas), before);
    assert_no_notes(&workspace);
}

#[test]
fn a_first_edit_that_was_killed_is_put_back_by_the_destroy() {
    let Some(maas) = sandbox(1).start() else { return };
    let before = network(&maas);
    let workspace = workspace(&maas, "resource \"maas_instance\" \"a\" {}");
    workspace.provider(EDITING).apply().assert_ok();
    let beside_the_boot_nic = BONDED.replace("eth0", "eth2");
    kill_after(&maas, "create_bond", || workspace.config(&beside_the_boot_nic).spawn_apply());
    workspace.destroy().assert_ok();
    assert_eq!(network(&maas), before);
    assert_no_notes(&workspace);
}

#[test]
fn a_failed_create_puts_back_the_bridge_that_it_removed() {
    for version in ["3.4", "3.7"] {
        let Some(maas) = sandbox(1).version(version).start() else { return };
        let id = &maas.machines[0];
        let parent = text(&maas.api.machine(id)["boot_interface"]["id"]);
        let bridge = [("name", "theirs"), ("parent", &parent)];
        maas.api.post(&format!("nodes/{id}/interfaces/?op=create_bridge"), &bridge);
        let (before, workspace) = (network(&maas), workspace(&maas, BONDED));
        for op in ["create_bond", "deploy"] {
            maas.sandbox().inject(json!({"fault": "status", "status": 400, "op": op}));
            workspace.apply().assert_errors(&[("", "no longer holds the machine")]);
            assert_eq!(network(&maas), before, "{version} {op}");
        }
        assert_no_notes(&workspace);
    }
}
