//! Write-only power settings are planned when they change, and no secret is shown.

use maas_harness::{Action::*, Need, Setup, Workspace, allow_warnings, json};

use crate::*;

/// A `maas_machine.a` and a `maas_power.b` with these write-only values, which are expressions.
fn both(password: &str, k_g: &str) -> String {
    let settings = format!(
        r#"deployed            = true
        power_type          = "ipmi"
        power_parameters    = jsonencode({{ power_address = local.bmc[1] }})
        power_password_wo   = {password}
        power_parameters_wo = jsonencode({{ k_g = {k_g} }})"#
    );
    format!(
        r#"{}
        resource "maas_power" "b" {{
          machine       = local.machines[0]
          power_type    = "ipmi"
          password_wo   = {password}
          parameters_wo = {{ k_g = {k_g} }}
        }}
        "#,
        machine("a", 0, &settings)
    )
}

fn secrets(maas: &Maas) -> [Value; 2] {
    [&maas.name("a"), &maas.machines[0]].map(|machine| {
        let held = parameters(maas, machine);
        json!([held["power_pass"], held["k_g"]])
    })
}

const UPDATES: [(&str, maas_harness::Action); 2] =
    [("maas_machine.a", Update), ("maas_power.b", Update)];

#[test]
fn a_change_here_or_in_maas_is_planned_and_sent() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&both("\"first\"", "\"first\"")).apply().assert_ok();
    let sends = |password: &str, k_g: &str| {
        let config = both(&format!("lower({password:?})"), &format!("lower({k_g:?})"));
        workspace.config(&config).save_plan().assert_ok().assert_actions(&UPDATES);
        let plan = workspace.show_plan().to_string();
        assert_no_password(workspace.apply_saved().assert_ok(), &(plan + &workspace.state().raw));
        let sent = json!([password.to_lowercase(), k_g.to_lowercase()]);
        assert_eq!(secrets(&maas), [sent.clone(), sent]);
        maas.without_writes(|| workspace.plan()).assert_empty();
    };
    sends("C4NARY-1", "first");
    sends("C4NARY-1", "C4NARY-2");
    for id in [&workspace.state()["maas_machine.a"].id(), &maas.machines[0]] {
        maas.api.put(&format!("machines/{id}/"), &[("power_parameters_power_pass", "other")]);
    }
    sends("C4NARY-1", "C4NARY-2");
}

#[test]
fn a_password_that_is_known_only_at_apply_is_sent_if_it_differs() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let config = |password: &str, round: u8| {
        let source = format!("input = {password:?}\ntriggers_replace = {round}");
        both("terraform_data.a.output", "\"k\"")
            + &format!("resource \"terraform_data\" \"a\" {{\n{source}\n}}")
    };
    workspace.config(&config("first", 1)).apply().assert_ok();
    maas.without_writes(|| workspace.config(&config("first", 2)).apply()).assert_ok();
    workspace.config(&config("second", 2)).apply().assert_ok();
    assert_eq!(secrets(&maas), [json!(["second", "k"]), json!(["second", "k"])]);
}

#[test]
fn the_account_that_commissioning_made_keeps_its_password() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(&both("\"first\"", "\"k\"")).apply().assert_ok();
    let account = [("power_parameters_power_user", "maas"), ("power_parameters_power_pass", "own")];
    maas.api.put(&format!("machines/{}/", workspace.state()["maas_machine.a"].id()), &account);
    workspace.plan().assert_empty();
}

#[test]
fn a_password_that_is_configured_for_maas_own_account_is_sent() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let (workspace, id) = (Workspace::new(&maas), &maas.machines[0]);
    maas.api.put(&format!("machines/{id}/"), &[("power_parameters_power_user", "maas")]);
    for password in ["first", "second"] {
        workspace.provider("adopt_existing = true").config(&format!(
            r#"resource "maas_machine" "a" {{
              hostname          = "node-0001"
              power_type        = "ipmi"
              power_parameters  = jsonencode({{ cipher_suite_id = 17 }})
              power_password_wo = "{password}"
            }}"#
        ));
        workspace.apply().assert_ok();
        assert_eq!(parameters(&maas, id)["power_pass"], password);
    }
}

#[test]
fn a_secret_inside_a_url_is_not_shown() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(2).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(
        r#"resource "maas_power" "hook" {
          machine    = local.machines[0]
          power_type = "webhook"
          parameters_wo = {
            power_on_uri    = "https://192.0.2.1/on?key=c4nary"
            power_off_uri   = "https://192.0.2.1/c4nary/off"
            power_query_uri = "https://c4nary@192.0.2.1/status"
          }
        }
        resource "maas_power" "vm" {
          machine       = local.machines[1]
          power_type    = "virsh"
          parameters    = { power_id = "vm" }
          parameters_wo = { power_address = "qemu+ssh://root:c4nary@192.0.2.2/system" }
        }
        data "maas_machine" "a" {
          count   = 2
          machine = [maas_power.hook.id, maas_power.vm.id][count.index]
        }"#,
    );
    assert_no_password(workspace.apply().assert_ok(), &workspace.state().raw);
    assert_eq!(workspace.state()["maas_power.vm"]["address"], Value::Null);
    workspace.plan().assert_empty();
}

#[test]
fn settings_that_would_leak_or_mislead_are_refused() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    for (arguments, attribute, reason) in [
        (r#"address = lower("qemu+ssh://u:C4NARY@192.0.2.1/system")"#, "address", "a password"),
        (r#"address = "192.0.2.021""#, "address", "leading zeros"),
        ("parameters = { k_g = \"a\" }\nparameters_wo = { k_g = \"b\" }", "parameters_wo", "twice"),
        ("password = \"a\"\nparameters_wo = { power_pass = \"b\" }", "parameters_wo", "twice"),
    ] {
        workspace.config(&format!(
            "resource \"maas_power\" \"a\" {{\nmachine = \"a\"\npower_type = \"ipmi\"\n{arguments}\n}}"
        ));
        assert_no_password(workspace.plan().assert_errors(&[(attribute, reason)]), "");
    }
}
