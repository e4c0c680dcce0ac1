//! A create that fails says why, and leaves nothing behind.

use maas_harness::{json, oracle};

use crate::*;

#[test]
fn bad_configuration_fails_before_maas_is_asked() {
    let Some(maas) = Setup::new().version("3.4").start() else { return };
    let workspace = workspace(
        &maas,
        r#"
        resource "maas_instance" "name" { hostname = "a.b" }
        resource "maas_instance" "outside" {
          network_interfaces {
            subnet_cidr = "10.20.0.0/16"
            ip_address  = "10.21.0.1"
          }
        }
        resource "maas_instance" "no_subnet" {
          network_interfaces { ip_address = "10.21.0.1" }
        }"#,
    );
    workspace.plan().assert_errors(&[
        ("hostname", "goes in `domain`"),
        ("", "not in 10.20.0.0/16"),
        ("", "need `subnet_cidr`"),
    ]);
    let scripts = "resource \"maas_instance\" \"a\" {\n release_params { scripts = [\"x\"] }\n}";
    workspace.config(scripts).plan().assert_errors(&[("", "MAAS 3.5")]);
}

#[test]
fn refused_creates_leak_nothing() {
    let Some(maas) = seeded(6).start() else { return };
    operate(&maas, &maas.machines[5], "deploy");
    maas.api.wait_for_status(&maas.machines[5], "Deployed");
    maas.api.post("ipaddresses/?op=reserve", &[("ip", "10.20.9.2")]);
    let before = all_looks(&maas);
    let config = [
        with(&dressed("image", 0), r#"deploy_params { distro_series = "nosuch" }"#),
        dressed("address", 1),
        with(&dressed("nic", 2), r#"network_interfaces { name = "eth9" }"#),
        dressed("node-0005", 3),
        r#"
        resource "maas_instance" "huge" {
          allocate_params {
            min_cpu_count = 512
            zone          = "zone-a"
          }
        }
        resource "maas_instance" "busy" {
          allocate_params { hostname = "node-0006" }
        }
        resource "maas_instance" "typo" {
          allocate_params { tags = ["nosuch"] }
        }"#
        .to_owned(),
    ];
    let workspace = workspace(&maas, &config.concat());
    workspace.apply().assert_errors(&[
        ("", "not a valid distro_series"),
        ("", "already in use"),
        ("", "It has eth0, eth1, eth2"),
        ("hostname", "already exists"),
        ("", r#"min_cpu_count = 512, zone = "zone-a""#),
        ("", "is Deployed by admin"),
        ("", "No such tag"),
    ]);
    assert_eq!(workspace.state().managed().count(), 0);
    assert_eq!(all_looks(&maas), before);
    assert_no_notes(&workspace);
}

#[test]
fn another_machine_than_the_one_named_is_not_deployed() {
    let Some(maas) = sandbox(2).start() else { return };
    let other = maas.api.machine(&maas.machines[1]).to_string();
    maas.sandbox()
        .inject(json!({"fault": "status", "status": 200, "body": other, "op": "allocate"}));
    let config =
        "resource \"maas_instance\" \"a\" {\n allocate_params { hostname = \"node-0001\" }\n}";
    let (run, requests) = maas.sandbox().record(|| workspace(&maas, config).apply());
    run.assert_errors(&[("", "another machine")]);
    assert_eq!(count(&requests, "deploy"), 0);
}

#[test]
fn a_failed_deployment_shows_the_last_events_and_is_undone() {
    let Some(maas) = seeded(1).manual_hardware().start() else { return };
    let (id, before) = (&maas.machines[0], all_looks(&maas));
    let workspace = workspace(&maas, &dressed("a", 0));
    let applying = workspace.spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    maas.hardware(&[id, "failed-deployment"]);
    maas.automatic_hardware();
    applying.wait().assert_errors(&[("", "Installation failed")]);
    assert_eq!((workspace.state().managed().count(), all_looks(&maas)), (0, before));
}

#[test]
fn server_errors_and_lost_replies_are_ridden_out() {
    let Some(maas) = sandbox(2).start() else { return };
    let before = all_looks(&maas);
    let workspace = workspace(&maas, &dressed("a", 0).replace("system_id = local.machines[0]", ""));
    let lose =
        |op: &str| maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": op}));
    ["allocate", "update_nodes", "unlink_subnet", "link_subnet", "release"]
        .into_iter()
        .for_each(lose);
    for fault in [
        json!({"fault": "status", "status": 409, "retry_after": 0, "op": "allocate"}),
        json!({"fault": "status", "status": 500, "op": "deploy"}),
        json!({"fault": "status", "status": 504, "when": "after", "method": "PUT"}),
        json!({"fault": "status", "status": 504, "method": "GET", "path": "machines/", "probability": 0.3, "seed": 1}),
    ] {
        maas.sandbox().inject(fault);
    }
    workspace.apply().assert_ok();
    maas.sandbox().clear_faults();
    let state = workspace.state();
    assert_eq!(
        (state["maas_instance.a"].tainted, &state["maas_instance.a"]["status"]),
        (false, &json!("Deployed"))
    );
    oracle::assert_matches(&maas, &state);
    lose("release");
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}
