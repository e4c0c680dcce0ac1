//! Saved plans of which Terraform keeps too little: those of actions, and those that could not see
//! their machine, or saw it under one name only.

use maas_harness::{Maas, Need, Setup, Workspace, allow_warnings};

use crate::{applied, apply_with, seeded};

const NAME: &str = "resource \"terraform_data\" \"name\" { input = \"node-0001\" }\n";

fn deploy_as_user(maas: &Maas) {
    maas.user().post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Deployed");
}

fn release(maas: &Maas) {
    maas.api.post(&format!("machines/{}/?op=release", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Ready");
}

#[track_caller]
fn assert_stops(workspace: &Workspace, text: &str) {
    workspace.maas.without_writes(|| workspace.apply_saved()).assert_errors(&[("", text)]);
}

fn power(machine: &str, more: &str) -> String {
    format!(
        "resource \"maas_power\" \"p\" {{\nmachine = {machine}\npower_type = \"ipmi\"\n{more}\n}}\n"
    )
}

#[test]
fn a_plan_that_could_not_see_its_machine_stops_at_another_users_deployment() {
    allow_warnings(&["A running machine is powered off"]);
    let (off, named) = ("state = \"off\"", "\"node-0001\"");
    let unknown_provider = "max_concurrent_requests = length(terraform_data.name.output)";
    let unknown_state = "state = terraform_data.name.output == \"\" ? \"on\" : \"off\"";
    for (before, provider, config) in [
        (String::new(), "", power("terraform_data.name.output", off)),
        (String::new(), unknown_provider, power(named, off)),
        (power(named, ""), unknown_provider, power(named, unknown_state)),
    ] {
        let maas = seeded(1);
        let workspace = applied(&maas, &before);
        workspace.provider(provider).config(&(config + NAME)).save_plan().assert_ok();
        deploy_as_user(&maas);
        assert_stops(&workspace, "other_user");
        workspace.apply().assert_ok().assert_warning("the apply powers it off");
        assert_eq!(maas.api.machine("node-0001")["power_state"], "off");
    }
}

#[test]
fn a_destroy_that_could_not_see_its_machine_stops_there_too() {
    let maas = seeded(1);
    let id = maas.api.machine("node-0001")["interface_set"][0]["id"].to_string();
    let tags = format!(
        "resource \"maas_network_interface_tag\" \"t\" {{\nmachine = \"node-0001\"\n\
         interface_id = {id}\ntags = [\"ours\"]\n}}"
    );
    let workspace = applied(&maas, &tags);
    workspace.provider("max_concurrent_requests = length(terraform_data.name.output)");
    workspace.config(NAME).save_plan().assert_ok();
    deploy_as_user(&maas);
    assert_stops(&workspace, "Plan again");
}

#[test]
fn a_takeover_by_hostname_stops_at_a_machine_that_was_deployed_since() {
    allow_warnings(&["This takes over maas_machine"]);
    let maas = seeded(1);
    let id = &maas.machines[0];
    let address = &maas.api.get(&format!("machines/{id}/?op=power_parameters"))["power_address"];
    let workspace = Workspace::new(&maas);
    workspace.provider("adopt_existing = true\nedit_deployed_machines = true").config(&format!(
        r#"resource "maas_machine" "m" {{
          hostname         = "node-0001"
          pxe_mac_address  = "52:54:00:aa:00:01"
          power_type       = "ipmi"
          power_parameters = jsonencode({{ power_address = {address} }})
        }}"#
    ));
    workspace.save_plan().assert_ok();
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
    maas.api.wait_for_status(id, "Deployed");
    assert_stops(&workspace, "planned_for");
}

#[test]
fn an_alias_with_another_key_and_another_spelling_of_the_url_stops_nothing() {
    allow_warnings(&["The machine cannot be locked"]);
    for machine in ["\"node-0001\"", "maas_instance.a.id"] {
        let maas = seeded(1);
        let (url, key) = (maas.api.url.replace("127.0.0.1", "localhost"), maas.user().key);
        let config = format!(
            r#"provider "maas" {{
              alias   = "other"
              api_url = "{url}"
              api_key = "{key}"
            }}
            resource "maas_instance" "a" {{ provider = maas.other }}
            resource "maas_machine_lock" "l" {{
              machine = {machine}
              lifecycle {{ replace_triggered_by = [maas_instance.a] }}
              depends_on = [maas_instance.a]
            }}"#
        );
        let workspace = applied(&maas, &config);
        apply_with(&workspace, &["-replace=maas_instance.a"]).assert_ok();
        assert_eq!(maas.api.machine("node-0001")["locked"], true);
    }
}

fn with_actions(machines: usize) -> Option<Maas> {
    Setup::new().needs(Need::Actions).needs(Need::Sandbox).machines(machines).start()
}

fn invoking(action: &str, machine: &str) -> String {
    format!(
        r#"action "{action}" "a" {{
          config {{ machine = {machine} }}
        }}
        resource "terraform_data" "a" {{
          lifecycle {{
            action_trigger {{
              events  = [before_create]
              actions = [action.{action}.a]
            }}
          }}
        }}
        "#
    )
}

#[test]
fn a_saved_power_cycle_spares_a_later_deployment() {
    let Some(maas) = with_actions(1) else { return };
    deploy_as_user(&maas);
    let workspace = Workspace::new(&maas);
    workspace.config(&invoking("maas_power_cycle", "\"node-0001\""));
    workspace.save_plan().assert_ok().assert_warning("Another user's host will be power-cycled");
    release(&maas);
    deploy_as_user(&maas);
    assert_stops(&workspace, "The machine changed after the plan");

    let unseen = invoking("maas_power_cycle", "terraform_data.name.output") + NAME;
    workspace.config(&unseen).save_plan().assert_ok();
    assert_stops(&workspace, "Another user has the machine");

    maas.sandbox().clear_logs();
    workspace.apply().assert_ok().assert_warning("Another user's host will be power-cycled");
    let actions = maas.sandbox().power_log().into_iter().map(|entry| entry.action);
    assert_eq!(Vec::from_iter(actions), ["off", "on"]);
}

#[test]
fn a_saved_commissioning_stops_when_the_name_is_another_machines() {
    allow_warnings(&["Warnings when planning action"]);
    let Some(maas) = with_actions(2) else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&invoking("maas_commission", "\"node-0001\"")).save_plan().assert_ok();
    for (id, name) in maas.machines.iter().zip(["spare", "node-0001"]) {
        maas.api.put(&format!("machines/{id}/"), &[("hostname", name)]);
    }
    assert_stops(&workspace, "The machine changed after the plan");
}
