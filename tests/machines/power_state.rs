//! `state` ends in the state asked for, or is refused first.

use maas_harness::{Action::*, Need, Setup, Workspace, allow_warnings, json};

use crate::*;

fn keeping(machine: &str, state: &str, more: &str) -> String {
    format!(
        r#"resource "maas_power" "a" {{
          machine    = {machine}
          power_type = "ipmi"
          state      = "{state}"
          {more}
        }}
        "#
    )
}

fn operate(maas: &Maas, id: &str, op: &str) {
    maas.api.post(&format!("machines/{id}/?op={op}"), &[]);
}

#[track_caller]
fn assert_refused(maas: &Maas, config: &str, attribute: &str, reason: &str) {
    let workspace = Workspace::new(maas);
    workspace.config(config);
    maas.without_writes(|| workspace.apply()).assert_errors(&[(attribute, reason)]);
}

#[test]
fn a_deployed_machine_is_kept_on_and_stopped_softly() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    operate(&maas, id, "power_off");
    maas.sandbox().clear_logs();
    let workspace = Workspace::new(&maas);
    let config = |state| keeping("local.machines[0]", state, "stop_mode = \"soft\"");
    workspace.config(&config("on")).apply().assert_ok();
    assert_eq!(workspace.state()["maas_power.a"]["power_state"], "on");

    operate(&maas, id, "power_off");
    workspace.apply().assert_ok().assert_actions(&[("maas_power.a", Update)]);
    workspace.config(&config("off")).apply().assert_ok().assert_warning("powers it off");
    assert_eq!(power_actions(&maas), ["on", "off", "on", "off"]);
    assert!(maas.sandbox().power_log()[3].soft);
    maas.without_writes(|| workspace.destroy()).assert_ok();
}

#[test]
fn a_state_that_cannot_be_reached_is_refused_before_any_write() {
    allow_warnings(&["This takes over the power"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(3).start() else { return };
    let ids = &maas.machines;
    deploy(&maas, &ids[0]);
    rig(&maas, &ids[0], json!({"bmc_reachable": false}));
    maas.api.post("machines/?op=allocate", &[("system_id", &ids[1])]);
    assert_refused(&maas, &keeping("local.machines[0]", "on", ""), "state", "BMC");
    for (machine, reason) in
        [(1, "it is Allocated, not Deployed"), (2, "it is Ready, not Deployed")]
    {
        let config = keeping(&format!("local.machines[{machine}]"), "on", "username = \"new\"");
        assert_refused(&maas, &config, "state", reason);
    }
    let manual = keeping("local.machines[0]", "off", "").replace("ipmi", "manual");
    assert_refused(&maas, &manual, "state", "has manual power");
}

#[test]
fn a_machine_that_the_same_apply_deploys_is_kept_on_without_a_warning() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let workspace = Workspace::new(&maas);
    let after = keeping("local.machines[0]", "on", "depends_on = [maas_instance.a]");
    let run = workspace.config(&(after + "resource \"maas_instance\" \"a\" {}")).apply();
    run.assert_ok().check(run.warnings().is_empty(), "a correct plan is quiet");
    assert_eq!(host(&maas, &maas.machines[0])["power"], "on");
}

#[test]
fn a_host_that_runs_from_memory_is_never_switched() {
    allow_warnings(&["The machine cannot be powered off", "The machine cannot be powered on"]);
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(1).start() else { return };
    let id = &maas.machines[0];
    let form = [("ephemeral_deploy", "true"), ("user_data", "I2Nsb3VkLWNvbmZpZw==")];
    maas.api.post(&format!("machines/{id}/?op=deploy"), &form);
    maas.api.wait_for_status(id, "Deployed");
    assert_refused(&maas, &keeping("local.machines[0]", "off", ""), "state", "runs from memory");
    let workspace = Workspace::new(&maas);
    workspace.config(&keeping("local.machines[0]", "on", "")).apply().assert_ok();
    operate(&maas, id, "power_off");
    maas.without_writes(|| workspace.apply()).assert_errors(&[("state", "without its user data")]);
}

#[test]
fn a_registered_host_is_powered_off_only_if_it_can_be_powered_on_again() {
    allow_warnings(&["The machine cannot be powered off", "A running machine is powered off"]);
    for version in ["3.4", "3.7"] {
        let Some(maas) = Setup::new().needs(Need::Sandbox).version(version).start() else {
            continue;
        };
        let id = register(&maas, "a", 0, &[("deployed", "true")]);
        rig(&maas, &id, json!({"power": "on"}));
        let config = |state| keeping(&format!("{id:?}"), state, "address = local.bmc[1]");
        let workspace = Workspace::new(&maas);
        if version == "3.4" {
            assert_refused(&maas, &config("off"), "state", "could not be undone");
        } else {
            workspace.config(&config("off")).apply().assert_ok();
            assert_eq!(host(&maas, &id)["power"], "off");
        }
        workspace.config(&config("on")).apply().assert_ok();
        assert_eq!(host(&maas, &id)["power"], "on");
    }
}

#[test]
fn a_soft_stop_is_refused_for_a_driver_that_would_cut_the_power() {
    allow_warnings(&["Warnings when planning action"]);
    let setup = Setup::new().needs(Need::Actions).needs(Need::Sandbox).machines(1);
    let Some(maas) = setup.start() else { return };
    let id = &maas.machines[0];
    deploy(&maas, id);
    let redfish = [
        ("power_type", "redfish"),
        ("power_parameters_power_user", "u"),
        ("power_parameters_power_pass", "p"),
    ];
    maas.api.put(&format!("machines/{id}/"), &redfish);
    let soft = "stop_mode = \"soft\"";
    let config = keeping("local.machines[0]", "off", soft).replace("ipmi", "redfish");
    assert_refused(&maas, &config, "stop_mode", "redfish driver would cut the power");

    maas.api.post(&format!("machines/{id}/?op=power_off"), &[("stop_mode", "soft")]);
    assert!(!maas.sandbox().power_log().last().unwrap().soft, "MAAS itself would have cut it");
}
