//! A test as a list of steps, with the checks that no author should have to remember.

mod closing;
mod step;

pub use step::{Outcome, Step};

use crate::{Action, Maas, Resource, Run, State, Workspace, oracle};

/// Runs steps, and then the closing checks.
///
/// After each apply, MAAS must hold what the state says, what was deleted must be gone, and the
/// next plan must be empty. After the last step every resource is imported, made to drift, deleted
/// behind Terraform's back and destroyed. Each of those covers all resources in one CLI run.
pub struct Lifecycle<'a> {
    workspace: Workspace<'a>,
    /// The last configuration that applied.
    applied: Option<String>,
    /// Whether nothing has changed since that configuration applied.
    settled: bool,
    /// Whether MAAS has been changed since the state was last written.
    meddled: bool,
    last_run: Option<Run>,
    left_alone: Vec<String>,
}

impl<'a> Lifecycle<'a> {
    pub fn new(maas: &'a Maas) -> Lifecycle<'a> {
        Lifecycle::of(Workspace::new(maas))
    }

    /// Runs in a workspace that the test has prepared.
    pub fn of(workspace: Workspace<'a>) -> Lifecycle<'a> {
        Lifecycle {
            workspace,
            applied: None,
            settled: false,
            meddled: false,
            last_run: None,
            left_alone: Vec::new(),
        }
    }

    /// Sets the arguments of the provider block.
    pub fn provider(self, arguments: &str) -> Self {
        self.workspace.provider(arguments);
        self
    }

    /// Spares the addresses that start with this from drift and deletion behind Terraform's back.
    pub fn leave_alone(mut self, address: &str) -> Self {
        self.left_alone.push(address.to_owned());
        self
    }

    pub fn run(mut self, steps: impl IntoIterator<Item = Step<'a>>) {
        for (index, step) in steps.into_iter().enumerate() {
            println!("step {}", index + 1);
            self.step(step);
        }
        self.last_run = None;
        if !self.settled {
            println!("applying the last good configuration again");
            self.apply(self.applied.clone().expect("a lifecycle needs a step that applies"), None);
        }
        closing::Closing::new(&self.workspace, &self.left_alone).run();
    }

    fn step(&mut self, step: Step<'a>) {
        match step {
            Step::Apply { config, actions } => {
                self.apply(config, Some(&borrowed(&actions, |action| *action)))
            }
            Step::Fail { config, errors } => self.fail(&config, &borrowed(&errors, String::as_str)),
            Step::Provider(arguments) => {
                self.workspace.provider(&arguments);
                self.settled = false;
            }
            Step::Meddle(meddle) => {
                meddle(&self.outcome());
                (self.settled, self.meddled) = (false, true);
            }
            Step::Check(check) => check(&self.outcome()),
        }
    }

    fn outcome(&self) -> Outcome<'_> {
        Outcome {
            workspace: &self.workspace,
            state: self.workspace.state(),
            run: self.last_run.as_ref(),
        }
    }

    fn apply(&mut self, config: String, actions: Option<&[(&str, Action)]>) {
        let (before, api) = (self.workspace.state(), &self.workspace.maas.api);
        let held = oracle::Before::of(api);
        let run = self.configure(&config).apply();
        run.assert_ok();
        let wrong_ownerships = held.wrong_ownerships(api, &before, &self.workspace.state());
        run.check(wrong_ownerships.is_empty(), wrong_ownerships.join("\n"));
        if let Some(actions) = actions {
            run.assert_actions(actions);
        }
        check_maas(&self.workspace, &run, &before);
        self.workspace.maas.without_writes(|| self.workspace.save_plan()).assert_empty();
        (self.applied, self.last_run) = (Some(config), Some(run));
        (self.settled, self.meddled) = (true, false);
    }

    fn fail(&mut self, config: &str, errors: &[(&str, &str)]) {
        let before = self.workspace.state();
        let run = self.configure(config).apply();
        run.assert_errors(errors);
        let after = self.workspace.state();
        let deleted = |resource: &Resource| {
            run.events_of("apply_complete").any(|event| {
                event["hook"]["action"] == "delete"
                    && event["hook"]["resource"]["addr"] == resource.address
            })
        };
        let reader = oracle::Reader::new(&self.workspace.maas.api);
        for old in before.managed().filter(|old| !deleted(old)) {
            let kept = after.managed().any(|new| {
                new.id() == old.id() && new.address == old.address && new.tainted == old.tainted
            });
            let vanished = || self.meddled && oracle::kind(old).read(&reader, old).is_none();
            run.check(kept || vanished(), format!("the failure lost or tainted {}", old.address));
        }
        if !self.meddled {
            let differences = oracle::differences(self.workspace.maas, &after);
            run.check(differences.is_empty(), differences.join("\n"));
        }
        // A failure that changed nothing needs no further apply, only its configuration back.
        self.settled &= after.resources == before.resources;
        if let Some(config) = &self.applied {
            self.configure(config);
        }
        self.last_run = Some(run);
    }

    /// An empty configuration keeps the workspace's own files.
    fn configure(&self, config: &str) -> &Workspace<'a> {
        if config.is_empty() { &self.workspace } else { self.workspace.config(config) }
    }
}

/// Checks MAAS after a successful apply or destroy that started from the state `before`.
fn check_maas(workspace: &Workspace, run: &Run, before: &State) {
    let after = workspace.state();
    let changes = run.changes();
    let destroyed = |old: &&Resource| {
        let kind = oracle::kind(old);
        let planned = changes.iter().any(|change| {
            change.address == old.address
                && matches!(change.action, Action::Delete | Action::Replace)
        });
        planned
            && !after
                .managed()
                .any(|new| std::ptr::eq(oracle::kind(new), kind) && new.id() == old.id())
    };
    let mut problems = oracle::differences(workspace.maas, &after);
    problems.extend(oracle::leftovers(
        workspace.maas,
        before,
        &before.managed().filter(destroyed).collect::<Vec<_>>(),
    ));
    run.check(problems.is_empty(), problems.join("\n"));
}

fn borrowed<'s, T, U>(pairs: &'s [(String, T)], second: impl Fn(&'s T) -> U) -> Vec<(&'s str, U)> {
    pairs.iter().map(|(first, rest)| (first.as_str(), second(rest))).collect()
}
