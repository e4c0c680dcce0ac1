//! The steps of a lifecycle test.

use crate::{Action, Run, State, Workspace};

/// What a step's closure can look at.
pub struct Outcome<'a> {
    pub workspace: &'a Workspace<'a>,
    pub state: State,
    pub(super) run: Option<&'a Run>,
}

impl Outcome<'_> {
    /// The apply of the latest `Apply` or `Fail` step.
    #[track_caller]
    pub fn run(&self) -> &Run {
        self.run.expect("no step has run the CLI yet")
    }
}

/// One step. An empty configuration keeps the files that the workspace has.
pub enum Step<'a> {
    /// Applies a configuration, which must plan exactly these actions.
    Apply { config: String, actions: Vec<(String, Action)> },
    /// Applies a configuration, which must fail with exactly these errors and lose nothing.
    Fail { config: String, errors: Vec<(String, String)> },
    /// Replaces the arguments of the provider block.
    Provider(String),
    /// Changes MAAS, or the workspace's files, behind Terraform's back.
    Meddle(Box<dyn FnOnce(&Outcome) + 'a>),
    /// Asserts something that the oracle does not cover.
    Check(Box<dyn FnOnce(&Outcome) + 'a>),
}

impl<'a> Step<'a> {
    /// An address may end in `*`, and the first match counts. One that none matches must not change.
    pub fn apply(config: impl Into<String>, actions: &[(&str, Action)]) -> Step<'a> {
        let actions =
            actions.iter().map(|(address, action)| (address.to_string(), *action)).collect();
        Step::Apply { config: config.into(), actions }
    }

    /// Each error is `(attribute, text)`. An empty attribute means that it may point anywhere.
    pub fn fail(config: impl Into<String>, errors: &[(&str, &str)]) -> Step<'a> {
        let errors = errors
            .iter()
            .map(|(attribute, text)| (attribute.to_string(), text.to_string()))
            .collect();
        Step::Fail { config: config.into(), errors }
    }

    /// Lets the apply of the step before give the warnings that say `text`.
    pub fn allow_warning(text: &'a str) -> Step<'a> {
        Step::check(move |at| {
            at.run().allow_warning(text);
        })
    }

    pub fn provider(arguments: impl Into<String>) -> Step<'a> {
        Step::Provider(arguments.into())
    }

    pub fn meddle(meddle: impl FnOnce(&Outcome) + 'a) -> Step<'a> {
        Step::Meddle(Box::new(meddle))
    }

    pub fn check(check: impl FnOnce(&Outcome) + 'a) -> Step<'a> {
        Step::Check(Box::new(check))
    }
}
