//! Runs one scenario again and again from the same start, and judges each outcome by the
//! undisturbed one.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use maas_harness::{Maas, Request, Run, Running, Signal, State, Value, Workspace};
use maas_harness::{items, json, oracle, text};

use super::scenarios::Scenario;
use crate::picture::Picture;
use crate::recovery_files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// MAAS commits the write, and the connection breaks.
    Lost,
    /// Ctrl-C, to the CLI and the plugin, before the reply arrives.
    Interrupt,
    /// SIGKILL, likewise.
    Kill,
    /// SIGKILL, after which another computer goes on, with the state from before.
    Runner,
    /// Faults of every kind, at requests that a seed picks.
    Random,
}

/// What one disturbed apply came to.
pub struct Verdict {
    /// What the fault struck, if anything. Terraform's order varies, and with it the number of writes.
    pub hit: Option<String>,
    pub breaches: Vec<String>,
    /// Whether the kill caught Terraform itself in the middle of writing its state file.
    pub tore_state: bool,
}

/// MAAS and the state at one moment.
struct Moment {
    picture: Picture,
    state: State,
}

pub struct Rig<'a> {
    scenario: Scenario,
    workspace: Workspace<'a>,
    /// The computer that is thrown away.
    runner: Workspace<'a>,
    start: Moment,
    end: Moment,
    /// The writes of the undisturbed apply.
    pub writes: usize,
    /// Its power actions and changes of status, outside edit windows.
    history: Vec<String>,
}

const APPLY_SAVED: [&str; 3] = ["apply", "-json", "saved.tfplan"];
const BACKUP: &str = "terraform.tfstate.backup";
const IMPORT: &str = "import.tf";
const INSTANCE: &str = "maas_instance.a";
const ADOPTION: &str = "adoption_override.tf";
/// The guide's step for a swap of names whose state is lost, which would otherwise be made again.
const SWAPPED_BY_MAC: &str = r#"
    resource "maas_machine_network" "a" {
      ethernets = {
        eth1 = { match = { mac_address = "52:54:01:00:01:02" } }
        eth2 = { match = { mac_address = "52:54:01:00:01:01" } }
      }
    }"#;

impl<'a> Rig<'a> {
    pub fn new(scenario: Scenario, maas: &'a Maas) -> Self {
        let mut workspace = scenario.prepare(maas);
        // The cases fill every core already, and Go's spare threads would only spin.
        workspace.env("TF_LOG_PROVIDER", "info").env("GOMAXPROCS", "1");
        workspace.save_plan().assert_ok();
        maas.sandbox().control("POST", "snapshot", Value::Null);
        maas.sandbox().clear_logs();
        let moment = || Moment { picture: Picture::of(maas), state: workspace.state() };
        let start = moment();
        workspace.apply_saved().assert_ok();
        let (end, writes) = (moment(), writes(maas).len());
        let mut runner = workspace.fork();
        runner.env("MAAS_RECOVERY_LEASE", "2s");
        Self { start, end, writes, history: history(scenario, maas), scenario, workspace, runner }
    }

    /// Disturbs the apply at its `number`th write, or by the seed `number`, and applies again.
    pub fn run(&self, fault: Fault, number: usize) -> Verdict {
        let (workspace, maas) = (&self.workspace, self.workspace.maas);
        self.rewind();
        let at_write =
            |fault| json!({"fault": fault, "when": "after", "writes": true, "skip": number - 1});
        let mut breaches = Vec::new();
        let mut run = match fault {
            Fault::Lost => {
                maas.sandbox().inject(at_write("drop"));
                workspace.apply_saved()
            }
            Fault::Interrupt | Fault::Kill => {
                maas.sandbox().inject(at_write("hold"));
                signal_when_held(maas, workspace.spawn(&APPLY_SAVED), fault)
            }
            Fault::Runner => {
                maas.sandbox().inject(at_write("hold"));
                self.runner.set_state(&self.start.state.raw);
                signal_when_held(maas, self.runner.spawn_apply(), Fault::Kill)
            }
            Fault::Random => {
                random_rules(number).into_iter().for_each(|rule| maas.sandbox().inject(rule));
                workspace.apply_saved()
            }
        };
        let rules = maas.sandbox().control("GET", "faults", Value::Null);
        let fired: u64 = items(&rules).iter().filter_map(|rule| rule["fired"].as_u64()).sum();
        maas.sandbox().clear_faults();
        let hit = match fault {
            Fault::Random => (fired > 0).then(|| format!("{fired} requests")),
            _ => writes(maas).get(number - 1).map(describe),
        };
        let tore_state = fault == Fault::Kill && self.mend_state();

        if fault == Fault::Interrupt {
            breaches.extend(self.harm_of_ctrl_c().iter().map(|it| format!("after Ctrl-C: {it}")));
            // All that was created must be in the state, so nothing is left to adopt.
            workspace.write(ADOPTION, "provider \"maas\" { adopt_existing = false }");
        }
        let mut disturbed = Vec::new();
        if fault == Fault::Runner {
            self.claim_what_was_finished();
        }
        if fault != Fault::Lost && !(fault == Fault::Random && run.succeeded()) {
            breaches.extend(self.taints());
            disturbed = std::mem::replace(&mut run, workspace.apply()).errors();
            // The kill fell between the end of a create and Terraform's note of it.
            if run.errors().iter().any(|error| error.says("just as it passed the machine")) {
                self.import_instance();
                run = workspace.apply();
            }
        }
        if fault != Fault::Runner && run.stderr.contains("silent") {
            breaches.push("the apply waited for a dead run's lease to end".into());
        }
        breaches.extend(self.judge(&run));
        if !breaches.is_empty() {
            breaches
                .extend(disturbed.iter().map(|error| format!("the disturbed apply said: {error}")));
        }
        Verdict { hit, breaches, tore_state }
    }

    fn harm_of_ctrl_c(&self) -> Vec<String> {
        let maas = self.workspace.maas;
        if self.scenario == Scenario::Group {
            // A released host cannot be put back, so its record stays. Nobody else may get it.
            let free = maas.api.get("machines/?status=ready");
            let free = items(&free).iter().map(|it| text(&it["hostname"]) + " is Ready");
            return free.chain(self.taints()).collect();
        }
        let losses = Picture::of(maas).losses(&self.start.picture, &self.end.picture);
        [markers(maas), self.leftovers(), losses].concat()
    }

    /// What a killed run had finished is in no record, and its state is lost.
    fn claim_what_was_finished(&self) {
        let workspace = &self.workspace;
        let may_have_swapped = self.scenario == Scenario::Network && self.records().is_empty();
        let by_mac = if may_have_swapped { SWAPPED_BY_MAC } else { "" };
        workspace.write(ADOPTION, format!("provider \"maas\" {{ adopt_existing = true }}{by_mac}"));
        let is_new =
            self.start.state.get(INSTANCE).is_none() && self.end.state.get(INSTANCE).is_some();
        let is_deployed = !self.deployed().is_null();
        if is_new && is_deployed && self.records().is_empty() {
            self.import_instance();
        }
    }

    fn deployed(&self) -> Value {
        let machines = self.workspace.maas.api.get("machines/");
        let deployed = items(&machines).iter().find(|it| it["status_name"] == "Deployed");
        deployed.map(|it| it["system_id"].clone()).unwrap_or_default()
    }

    fn import_instance(&self) {
        self.workspace
            .write(IMPORT, format!("import {{\nto = {INSTANCE}\nid = {}\n}}", self.deployed()));
    }

    fn records(&self) -> Vec<String> {
        let maas = self.workspace.maas;
        [maas.api.records(), maas.user().records()].concat()
    }

    /// Terraform empties its state file before each rewrite. The guide's step for that is the backup.
    fn mend_state(&self) -> bool {
        let read = |name| fs::read_to_string(self.workspace.dir().join(name)).unwrap_or_default();
        let (state, backup) = (read("terraform.tfstate"), read(BACKUP));
        let is_torn = serde_json::from_str::<Value>(&state).is_err() && state != backup;
        if is_torn {
            self.workspace.set_state(&backup);
        }
        is_torn
    }

    fn rewind(&self) {
        let workspace = &self.workspace;
        workspace.maas.sandbox().control("POST", "reset", Value::Null);
        recovery_files(workspace).iter().for_each(|file| fs::remove_file(file).unwrap());
        workspace
            .write(ADOPTION, "")
            .write(IMPORT, "")
            .write(BACKUP, "")
            .set_state(&self.start.state.raw);
    }

    /// Whatever the last apply left otherwise than the undisturbed one did.
    fn judge(&self, run: &Run) -> Vec<String> {
        let (maas, state) = (self.workspace.maas, self.workspace.state());
        let mut breaches: Vec<_> =
            run.errors().iter().map(|error| format!("the apply failed: {error}")).collect();
        if !run.succeeded() && breaches.is_empty() {
            breaches.push(format!("the apply failed: {}", run.stderr));
        }

        if self.scenario == Scenario::Group && maas.sandbox().most_down() > 1 {
            breaches.push("two of the group were down at once".into());
        }
        let history = history(self.scenario, maas);
        if history != self.history {
            breaches.push(format!("machines went through {history:?}, not {:?}", self.history));
        }
        breaches.extend(Picture::of(maas).differences(&self.end.picture));
        breaches.extend(self.leftovers());
        breaches.extend(oracle::differences(maas, &state));

        let addresses = |state: &State| -> BTreeSet<String> {
            state.managed().map(|resource| resource.address.clone()).collect()
        };
        let (held, wanted) = (addresses(&state), addresses(&self.end.state));
        breaches.extend(held.symmetric_difference(&wanted).map(|it| format!("state: {it}")));
        for resource in state.managed() {
            let id_in = |moment: &Moment| moment.state.get(&resource.address).map(|it| it.id());
            let lasting = id_in(&self.start).filter(|id| Some(id) == id_in(&self.end).as_ref());
            if lasting.is_some_and(|id| id != resource.id()) {
                breaches.push(format!("{} was replaced", resource.address));
            }
            if !resource["pending"].is_null() {
                breaches.push(format!("{} is pending: {}", resource.address, resource["pending"]));
            }
        }
        breaches
    }

    fn leftovers(&self) -> Vec<String> {
        let records = self.records().into_iter().map(|name| name + " is left");
        records.chain(self.taints()).collect()
    }

    fn taints(&self) -> Vec<String> {
        let state = self.workspace.state();
        let tainted = state.managed().filter(|resource| resource.tainted);
        tainted.map(|resource| format!("{} is tainted", resource.address)).collect()
    }
}

fn signal_when_held(maas: &Maas, mut running: Running, fault: Fault) -> Run {
    let is_held = || {
        !items(&maas.sandbox().control("GET", "faults/held?wait_ms=250", Value::Null)).is_empty()
    };
    while !is_held() && !running.has_ended() {}
    if fault == Fault::Kill {
        running.signal(Signal::KILL);
    } else {
        running.signal(Signal::INT);
        while !running.has_ended() && !running.so_far().stdout.contains("Stopping operation") {
            std::thread::sleep(Duration::from_millis(20));
        }
        maas.sandbox().clear_faults();
    }
    running.wait()
}

/// Each kind of fault, before and after the commit, up to three times.
fn random_rules(seed: usize) -> Vec<Value> {
    let status = |status: u16| json!({"fault": "status", "status": status});
    let mut conflict = status(409);
    conflict["retry_after"] = 1.into();
    let either = [
        json!({"fault": "drop"}),
        json!({"fault": "refuse", "millis": 150}),
        json!({"fault": "delay", "millis": 200}),
        json!({"fault": "html"}),
        status(500),
        status(502),
        status(503),
        status(504),
    ];
    let after = either.iter().cloned().map(|mut rule| {
        rule["when"] = "after".into();
        rule
    });
    let rules = after.chain(either.clone()).chain([conflict, json!({"fault": "truncate"})]);
    let seeded = |(index, mut rule): (usize, Value)| {
        rule["seed"] = (seed * 100 + index).into();
        (rule["probability"], rule["count"]) = (0.01.into(), 3.into());
        rule
    };
    rules.enumerate().map(seeded).collect()
}

fn writes(maas: &Maas) -> Vec<Request> {
    maas.sandbox().requests().into_iter().filter(Request::is_write).collect()
}

/// A write without its ids, such as `POST nodes/interfaces link_subnet`.
fn describe(write: &Request) -> String {
    let path: Vec<_> = write.path.split('/').step_by(2).filter(|part| !part.is_empty()).collect();
    let what =
        write.op.clone().unwrap_or_else(|| write.fields.first().cloned().unwrap_or_default());
    format!("{} {} {what}", write.method, path.join("/"))
}

fn markers(maas: &Maas) -> Vec<String> {
    let tags = maas.api.get("tags/");
    let names = items(&tags).iter().map(|tag| text(&tag["name"]));
    names.filter(|name| name.starts_with("tf-edit-")).map(|name| name + " is left").collect()
}

/// Every power action, and every status but those of an edit window.
fn history(scenario: Scenario, maas: &Maas) -> Vec<String> {
    let (mut power, mut statuses) = (maas.sandbox().power_log(), maas.sandbox().status_log());
    if scenario == Scenario::Group {
        // Its members take their turns in any order.
        power.sort_by_key(|it| it.system_id.clone());
        statuses.sort_by_key(|it| it.system_id.clone());
    }
    statuses.retain(|change| !["Deployed", "Testing", "Broken"].contains(&change.status.as_str()));
    let power = power.into_iter().map(|it| format!("{} power {}", it.system_id, it.action));
    power.chain(statuses.into_iter().map(|it| format!("{} {}", it.system_id, it.status))).collect()
}
