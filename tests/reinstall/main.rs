//! The block `reinstall` of `maas_instance`, through a real CLI.

mod actions;
mod failures;
mod groups;
mod in_place;
mod membership;
mod modules;
mod neighbours;
mod plans;
mod refusals;
mod storage;

use std::collections::BTreeMap;

use maas_harness::Action::*;
use maas_harness::{Maas, Need, Run, Setup, Signal, Value, Workspace, items, json, oracle, text};

const A: &str = "maas_instance.a";
const WIPED: &str = "Every disk is wiped";

fn sandbox(machines: usize) -> Setup {
    Setup::new().needs(Need::Sandbox).machines(machines).hardware_millis(50)
}

/// An instance named `web`, with these arguments besides its image.
fn instance(image: &str, more: &str) -> String {
    format!(
        r#"
        resource "maas_instance" "a" {{
          hostname = "web"
          deploy_params {{ distro_series = "{image}" }}
          {more}
        }}"#
    )
}

/// Applies, and demands a reinstall of every instance that changes.
#[track_caller]
fn reinstall(workspace: &Workspace) -> Run {
    let run = workspace.apply();
    run.assert_ok().assert_actions(&[("*", Update)]).assert_warning(WIPED);
    oracle::assert_matches(workspace.maas, &workspace.state());
    run
}

/// How often each machine was deployed since the logs were cleared.
fn wipes(maas: &Maas) -> Vec<usize> {
    let mut counts = BTreeMap::<String, usize>::new();
    for change in maas.sandbox().status_log().into_iter().filter(|it| it.status == "Deploying") {
        *counts.entry(change.system_id).or_default() += 1;
    }
    counts.into_values().collect()
}

/// The values of these fields of a machine.
fn fields(maas: &Maas, machine: &str, names: &str) -> Value {
    let machine = maas.api.machine(machine);
    names.split(' ').map(|name| machine[name].clone()).collect()
}

fn operate(maas: &Maas, system_id: &str, op: &str) {
    maas.api.post(&format!("machines/{system_id}/?op={op}"), &[]);
}

/// Starts an apply, and signals it once MAAS holds back its reply to a request that the `rule` selects.
fn disturb(workspace: &Workspace, mut rule: Value, signal: Signal) {
    let sandbox = workspace.maas.sandbox();
    (rule["fault"], rule["when"]) = ("hold".into(), "after".into());
    sandbox.inject(rule);
    let mut running = workspace.spawn_apply();
    sandbox.wait_until_held();
    running.signal(signal);
    while !running.has_ended() && !running.so_far().stdout.contains("Stopping operation") {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    sandbox.clear_faults();
    let run = running.wait();
    // Terraform prints its warnings last.
    if signal != Signal::KILL {
        run.assert_warning(WIPED);
    }
}

/// Another computer with the same state, which is thrown away when it is killed.
fn runner<'a>(workspace: &Workspace<'a>) -> Workspace<'a> {
    let mut runner = workspace.fork();
    runner.env("MAAS_RECOVERY_LEASE", "6s").set_state(&workspace.state().raw);
    runner
}

#[track_caller]
fn assert_nothing_left(maas: &Maas) {
    assert_eq!(Vec::from_iter(maas.api.files().into_keys()), [""; 0]);
    assert_eq!(maas.api.find("reservedips/").unwrap_or(json!([])), json!([]));
}

/// Applies, and has MAAS fail the deployment of this machine.
fn fail_deployment(workspace: &Workspace, id: &str) {
    let maas = workspace.maas;
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
    let applying = workspace.spawn_apply();
    maas.api.wait_for_status(id, "Deploying");
    maas.hardware(&[id, "failed-deployment"]);
    applying.wait().assert_errors(&[("", "keeps the machine")]).assert_warning(WIPED);
    maas.automatic_hardware();
}
