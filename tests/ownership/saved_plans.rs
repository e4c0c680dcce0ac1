//! A saved plan stops at a machine that has changed hands, but not for its own run's changes.

use maas_harness::{Maas, Workspace, allow_warnings};

use crate::{applied, apply_with, seeded};

fn power(state: &str) -> String {
    format!(
        "resource \"maas_power\" \"p\" {{\nmachine = \"node-0001\"\npower_type = \"ipmi\"\n{state}\n}}\n"
    )
}

fn deploy_as_user(maas: &Maas) {
    maas.user().post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Deployed");
}

#[track_caller]
fn assert_stops(workspace: &Workspace, text: &str) {
    workspace.maas.without_writes(|| workspace.apply_saved()).assert_errors(&[("", text)]);
}

#[test]
fn an_update_stops_at_a_machine_that_was_deployed_since() {
    allow_warnings(&["A running machine is powered off"]);
    let maas = seeded(1);
    let workspace = applied(&maas, &power(""));
    workspace.config(&power("state = \"off\"")).save_plan().assert_ok();
    deploy_as_user(&maas);
    let run = maas.without_writes(|| workspace.apply_saved());
    run.assert_errors(&[("", "deployed by user"), ("", "other_user")]);
}

#[test]
fn a_create_stops_at_another_deployment_by_the_same_user() {
    allow_warnings(&["A running machine is powered off"]);
    let maas = seeded(1);
    deploy_as_user(&maas);
    let workspace = Workspace::new(&maas);
    workspace.config(&power("state = \"off\"")).save_plan().assert_ok();
    maas.user().post(&format!("machines/{}/?op=release", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Ready");
    deploy_as_user(&maas);
    assert_stops(&workspace, "installation");
}

#[test]
fn a_create_stops_when_the_name_is_another_machines() {
    allow_warnings(&["This takes over the power"]);
    let maas = seeded(2);
    let workspace = Workspace::new(&maas);
    workspace.config(&power("address = \"192.0.2.7\"")).save_plan().assert_ok();
    for (id, name) in maas.machines.iter().zip(["spare", "node-0001"]) {
        maas.api.put(&format!("machines/{id}/"), &[("hostname", name)]);
    }
    assert_stops(&workspace, &maas.machines[1]);
}

#[test]
fn a_destroy_stops_at_a_machine_that_was_deployed_since() {
    let maas = seeded(1);
    let tags = "resource \"maas_network_interface_tag\" \"t\" {\nmachine = \"node-0001\"\n\
        interface_id = ID\ntags = [\"ours\"]\n}";
    let id = maas.api.machine("node-0001")["interface_set"][0]["id"].to_string();
    let workspace = applied(&maas, &tags.replace("ID", &id));
    workspace.config("").save_plan().assert_ok();
    deploy_as_user(&maas);
    assert_stops(&workspace, "The machine changed after the plan");
}

#[test]
fn the_runs_own_deployments_stop_nothing_through_any_alias() {
    allow_warnings(&["The machine cannot be locked"]);
    for provider in ["maas", "maas.other"] {
        let maas = seeded(1);
        let config = format!(
            r#"provider "maas" {{ alias = "other" }}
            resource "maas_instance" "a" {{ provider = {provider} }}
            resource "maas_machine_lock" "l" {{
              machine    = "node-0001"
              depends_on = [maas_instance.a]
              lifecycle {{ replace_triggered_by = [maas_instance.a] }}
            }}"#
        );
        let workspace = applied(&maas, &config);
        apply_with(&workspace, &["-replace=maas_instance.a"]).assert_ok();
        assert_eq!(maas.api.machine("node-0001")["locked"], true);
        workspace.destroy().assert_ok();
    }
}
