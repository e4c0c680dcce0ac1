//! The actions, and what the resources on a machine make of them.

mod instances;
mod neighbours;
mod outcomes;
mod power_and_commission;
mod refusals;

use maas_harness::{Maas, Need, Run, Setup, Value, Workspace, json, text};

const OFF: &str = "allow_power_off = true";
const RELEASE: &str = "allow_power_off = true\nallow_release = true";
const WIPE: &str = "allow_power_off = true\nallow_wipe = true";
const EXIT: &str = "allow_power_off = true\nmode = \"exit\"";

/// The type of an action without its prefix, its machine, and its other arguments.
type Call<'a> = (&'a str, &'a str, &'a str);

fn sandbox(machines: usize) -> Setup {
    Setup::new().needs(Need::Actions).needs(Need::Sandbox).machines(machines)
}

/// Actions that one `action_trigger` fires one after the other.
fn in_turn(name: &str, calls: &[Call]) -> String {
    let (mut config, mut addresses) = (String::new(), Vec::new());
    for (number, (kind, machine, arguments)) in calls.iter().enumerate() {
        config += &format!(
            r#"action "maas_{kind}" "{name}_{number}" {{
              config {{
                machine = "{machine}"
                {arguments}
              }}
            }}
            "#
        );
        addresses.push(format!("action.maas_{kind}.{name}_{number}"));
    }
    format!(
        r#"{config}resource "terraform_data" "{name}" {{
          lifecycle {{
            action_trigger {{
              events  = [after_create]
              actions = [{}]
            }}
          }}
        }}
        "#,
        addresses.join(", ")
    )
}

/// Actions that do not wait for each other.
fn at_once(calls: &[Call]) -> String {
    calls
        .iter()
        .enumerate()
        .map(|(number, call)| in_turn(&format!("a{number}"), &[*call]))
        .collect()
}

/// Applies on a computer that knows nothing of any other run.
fn apply(maas: &Maas, config: &str) -> Run {
    Workspace::new(maas).config(config).apply()
}

/// Applies, and plays each host's part once its machine has the status.
fn apply_while(maas: &Maas, config: &str, events: &[(&str, &str, &str)]) -> Run {
    let workspace = Workspace::new(maas);
    let running = workspace.config(config).spawn_apply();
    for (id, status, event) in events {
        maas.api.wait_for_status(id, status);
        maas.hardware(&[id, event]);
    }
    running.wait()
}

/// Demands that the plan foresees each refusal, and that the apply makes it before any write.
#[track_caller]
fn assert_refused(maas: &Maas, calls: &[(&str, &str, &str, &str)]) {
    let config = at_once(&Vec::from_iter(calls.iter().map(|it| (it.0, it.1, it.2))));
    let run = maas.without_writes(|| apply(maas, &config));
    run.assert_errors(&Vec::from_iter(calls.iter().map(|it| ("", it.3))));
    for call in calls {
        run.assert_warning(call.3);
    }
}

#[track_caller]
fn assert_progress(run: &Run, steps: &[&str]) {
    for step in steps {
        let is_said = run.events_of("action_progress").any(|it| it.to_string().contains(step));
        run.check(is_said, format!("no progress says {step:?}"));
    }
}

fn operate(maas: &Maas, system_id: &str, op: &str) {
    maas.api.post(&format!("machines/{system_id}/?op={op}"), &[]);
}

fn deploy(maas: &Maas, system_id: &str) {
    operate(maas, system_id, "deploy");
    maas.api.wait_for_status(system_id, "Deployed");
}

/// Leaves each host waiting for [`Maas::hardware`] from now on.
fn stop_hardware(maas: &Maas) {
    maas.sandbox().control("POST", "settings", json!({"hardware": "manual"}));
}

fn statuses(maas: &Maas) -> Vec<String> {
    maas.machines.iter().map(|id| text(&maas.api.machine(id)["status_name"])).collect()
}

fn host(maas: &Maas, system_id: &str) -> Value {
    maas.sandbox().control("GET", &format!("machines/{system_id}"), Value::Null)
}

fn change_host(maas: &Maas, system_id: &str, change: Value) {
    maas.sandbox().control("POST", &format!("machines/{system_id}"), change);
}

fn power_actions(maas: &Maas) -> Vec<String> {
    maas.sandbox().power_log().into_iter().map(|entry| entry.action).collect()
}

fn count(maas: &Maas, op: &str) -> usize {
    maas.sandbox().requests().iter().filter(|it| it.op.as_deref() == Some(op)).count()
}
