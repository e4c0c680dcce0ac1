//! An import records only what MAAS cannot reveal.

use maas_harness::{Action::*, allow_warnings, json};

use crate::*;

const IMPORT: &str = "import {\n to = maas_instance.a\n id = \"node-0001\"\n}\n";

fn instance(arguments: &str) -> String {
    format!("resource \"maas_instance\" \"a\" {{\n{arguments}\n}}\n")
}

fn link(more: &str) -> String {
    format!("network_interfaces {{\n subnet_cidr = \"{SUBNET}\"\n {more}\n}}\n")
}

/// Deploys the first machine by hand, and gives its address.
fn deploy_jammy(maas: &Maas) -> String {
    let id = &maas.machines[0];
    let form = [("distro_series", "jammy"), ("enable_hw_sync", "true")];
    maas.api.post(&format!("machines/{id}/?op=deploy"), &form);
    text(&maas.api.wait_for_status(id, "Deployed")["ip_addresses"][0])
}

fn allocate(maas: &Maas) {
    maas.api.post("machines/?op=allocate", &[("system_id", &maas.machines[0])]);
}

#[test]
fn the_importing_plan_refuses_each_contradiction_with_both_values() {
    let Some(maas) = sandbox(1).start() else { return };
    let address = deploy_jammy(&maas);
    let workspace = workspace(&maas, "");
    let deploy = |argument: &str| format!("deploy_params {{ {argument} }}");
    for (arguments, complaint) in [
        (deploy(r#"distro_series = "noble""#), r#""noble", but it has "ubuntu/jammy""#),
        (deploy(r#"hwe_kernel = "hwe-22.04""#), r#""hwe-22.04", but it has "ga-22.04""#),
        (deploy("ephemeral = true"), "ephemeral = true, but it has false"),
        (deploy("enable_hw_sync = false"), "enable_hw_sync = false, but it has true"),
        (r#"allocate_params { zone = "zone-c" }"#.into(), "zone zone-c, but it is in zone-a"),
        (r#"allocate_params { storage = "9000" }"#.into(), "9000, but it is on"),
        (link(r#"ip_address = "10.20.9.9""#), &format!("9.9 in {SUBNET}, but it has {address}")),
        (link(r#"name = "eth1""#), "but it has no link"),
        (r#"network_interfaces { name = "eth0" }"#.into(), "eth0 with no link, but it has"),
    ] {
        workspace.config(&(instance(&arguments) + IMPORT)).plan().assert_errors(&[("", complaint)]);
    }
}

#[test]
fn a_matching_configuration_is_quiet_and_never_reinstalls() {
    let Some(maas) = sandbox(1).start() else { return };
    let address = deploy_jammy(&maas);
    // An instance that renamed its machine was allocated by a name that MAAS no longer has.
    let placed =
        "hostname = \"node-0001\"\nallocate_params {\n hostname = \"old\"\n zone = \"zone-a\"\n}\n";
    let image = "deploy_params { distro_series = \"22.04\" }\n";
    let workspace = workspace(&maas, &(instance(&format!("{placed}{image}")) + IMPORT));
    let run = maas.without_writes(|| workspace.apply());
    run.assert_ok().check(run.warnings().is_empty(), "it warns");

    let synced = "deploy_params {\n distro_series = \"jammy\"\n enable_hw_sync = true\n}\n";
    let wired = link(&format!("ip_address = \"{address}\"\n default_gateway = true"));
    workspace.config(&instance(&format!("{placed}{synced}{wired}")));
    maas.without_writes(|| workspace.apply()).assert_ok().assert_actions(&[("*", Update)]);
    workspace.plan().assert_empty();
}

#[test]
fn after_the_import_command_a_contradiction_is_a_replacement() {
    allow_warnings(&["A deployed machine will be released"]);
    let Some(maas) = sandbox(1).start() else { return };
    deploy_jammy(&maas);
    let hidden = instance("deploy_params {\n distro_series = \"jammy\"\n user_data = \"#!\"\n}");
    let workspace = workspace(&maas, &hidden);
    workspace.run(&["import", "maas_instance.a", "node-0001"]).assert_ok();
    workspace.plan().assert_actions(&[("*", Update)]).assert_warning("does not reveal");
    for arguments in
        [&link(r#"ip_address = "10.20.9.9""#), "allocate_params { min_cpu_count = 64 }"]
    {
        workspace.config(&instance(arguments)).plan().assert_actions(&[("*", Replace)]);
    }
    let run = workspace.config(&hidden.replace("jammy", "noble")).apply();
    run.assert_ok().assert_actions(&[("*", Replace)]).assert_warning("but it has \"ubuntu/jammy\"");
    assert_eq!(maas.api.machine(&maas.machines[0])["distro_series"], "noble");
}

fn an_allocated_machine_is_deployed(version: &str) {
    let Some(maas) = sandbox(1).version(version).start() else { return };
    let (id, before) = (&maas.machines[0], all_looks(&maas));
    allocate(&maas);
    let config = with(
        &dressed("a", 0),
        "deploy_params {\n distro_series = \"jammy\"\n user_data = \"#!\"\n}",
    );
    let workspace = workspace(&maas, &format!("{config}\n{IMPORT}"));
    let run = workspace.apply();
    run.assert_ok()
        .assert_warning("will be deployed")
        .check(run.distinct_warnings().len() == 1, "it warns");
    let machine = maas.api.machine(id);
    assert_eq!(
        json!([machine["status_name"], machine["distro_series"], machine["ip_addresses"]]),
        json!(["Deployed", "jammy", ["10.20.9.1"]])
    );
    assert_eq!(host(&maas, id)["user_data"], "IyE=");
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(all_looks(&maas), before);
}

#[test]
fn an_allocated_machine_is_deployed_on_3_7() {
    an_allocated_machine_is_deployed("3.7");
}

#[test]
fn an_allocated_machine_is_deployed_on_3_4() {
    an_allocated_machine_is_deployed("3.4");
}

#[test]
fn an_ephemeral_deployment_is_told_from_a_later_one() {
    allow_warnings(&["An imported machine will be deployed"]);
    let Some(maas) = sandbox(1).start() else { return };
    let id = &maas.machines[0];
    let deploy = || {
        maas.api.post(&format!("machines/{id}/?op=deploy"), &[("ephemeral_deploy", "true")]);
        maas.api.wait_for_status(id, "Deployed");
    };
    let workspace = workspace(&maas, &(instance("deploy_params { ephemeral = true }") + IMPORT));
    for prepare in [&deploy as &dyn Fn(), &|| allocate(&maas)] {
        prepare();
        workspace.apply().assert_ok();
        workspace.destroy().assert_ok();
        assert_eq!(status(&maas, id), "Ready");
    }
    deploy();
    workspace.apply().assert_ok();
    operate(&maas, id, "release");
    deploy();
    maas.without_writes(|| workspace.destroy()).assert_warning("was not released");
}

#[test]
fn another_users_allocation_is_never_deployed() {
    allow_warnings(&["An imported machine will be deployed"]);
    let Some(maas) = sandbox(1).start() else { return };
    let id = &maas.machines[0];
    allocate(&maas);
    let workspace = workspace(&maas, &(instance(r#"hostname = "ours""#) + IMPORT));
    workspace.save_plan().assert_ok();
    operate(&maas, id, "release");
    maas.user().post("machines/?op=allocate", &[("system_id", id)]);
    workspace.plan().assert_errors(&[("", "allocated to user")]);
    maas.without_writes(|| workspace.apply_saved()).assert_errors(&[("", "changed hands")]);
}

#[test]
fn a_resumed_deployment_that_somebody_else_started_is_held_against_the_configuration() {
    allow_warnings(&["Left unfinished"]);
    let Some(maas) = sandbox(1).version("3.7").start() else { return };
    let workspace = workspace(&maas, &instance(r#"deploy_params { distro_series = "jammy" }"#));
    maas.sandbox().inject(json!({"fault": "hold", "when": "after", "op": "allocate"}));
    let mut applying = workspace.spawn_apply();
    maas.sandbox().wait_until_held();
    applying.signal(maas_harness::Signal::INT);
    while !applying.has_ended() && !applying.so_far().stdout.contains("Stopping operation") {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    maas.sandbox().inject(json!({"fault": "status", "status": 502, "op": "deploy", "count": 0}));
    maas.sandbox().control("POST", "faults/release", json!({}));
    applying.wait();
    maas.sandbox().clear_faults();
    operate(&maas, &maas.machines[0], "deploy");
    workspace.apply().assert_errors(&[("", r#""jammy", but it has "ubuntu/noble""#)]);
}
