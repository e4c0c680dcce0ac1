//! Work that did not finish fails the apply, and any computer can finish it.

mod deployments;
mod picks;
mod records;
mod released;
mod rivals;
mod running_hosts;

use maas_harness::{Maas, Running, Setup, Signal, Value, Workspace, items, json, text};

const INSTANCE: &str = "resource \"maas_instance\" \"a\" {}\n";
const PASSWORD: &str = "canary &+%\"é";
const BRIDGE: &str = r#"
    resource "maas_interface_bridge" "b" {
      machine = local.machines[0]
      parent  = "eth1"
    }"#;

fn seeded(machines: usize) -> Maas {
    Setup::new().machines(machines).start_sandbox()
}

/// A sandbox whose one machine is running, with [`PASSWORD`] on its BMC.
fn with_a_running_host() -> Maas {
    let maas = seeded(1);
    let id = &maas.machines[0];
    maas.api.put(&format!("machines/{id}/"), &[("power_parameters_power_pass", PASSWORD)]);
    maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
    maas.api.wait_for_status(id, "Deployed");
    maas.sandbox().clear_logs();
    maas
}

/// A computer of its own, whose runs are taken for dead after a short silence.
fn runner<'a>(maas: &'a Maas, config: &str) -> Workspace<'a> {
    let mut workspace = Workspace::new(maas);
    workspace.env("MAAS_RECOVERY_LEASE", "4s");
    workspace.provider("edit_deployed_machines = true").config(config);
    workspace
}

/// Starts an apply, and returns when MAAS has carried out the request that `rule` selects.
fn apply_until(workspace: &Workspace, mut rule: Value) -> Running {
    (rule["fault"], rule["when"]) = ("hold".into(), "after".into());
    workspace.maas.sandbox().inject(rule);
    let running = workspace.spawn_apply();
    workspace.maas.sandbox().wait_until_held();
    running
}

/// Kills an apply there. Gives a new computer, with the configuration and the state from before.
fn kill_at<'a>(workspace: &Workspace<'a>, rule: Value) -> Workspace<'a> {
    let (state, next) = (workspace.state().raw, workspace.fork());
    let mut running = apply_until(workspace, rule);
    running.signal(Signal::KILL);
    running.wait();
    workspace.maas.sandbox().clear_faults();
    next.set_state(&state);
    next
}

fn at_deploy() -> Value {
    json!({"op": "deploy"})
}

/// The system ids of the machines that are not Ready.
fn in_use(maas: &Maas) -> Vec<String> {
    let machines = maas.api.get("machines/");
    let used = items(&machines).iter().filter(|it| it["status_name"] != "Ready");
    used.map(|it| text(&it["system_id"])).collect()
}

fn bmc(maas: &Maas) -> Value {
    maas.api.get(&format!("machines/{}/?op=power_parameters", maas.machines[0]))
}

#[track_caller]
fn assert_no_files(maas: &Maas) {
    assert_eq!(Vec::from_iter(maas.api.files().into_keys()), [""; 0]);
}
