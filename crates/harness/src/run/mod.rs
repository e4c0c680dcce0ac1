//! What one CLI run did, read from its `-json` output.

mod assertions;
mod diagnostic;
mod warnings;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::{items, text};
pub use diagnostic::Diagnostic;
pub(crate) use warnings::Allowed;
pub use warnings::{EDIT_WINDOW, allow_warnings};

/// What a plan does to a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Nothing. Only needed to exempt an address from a wildcard.
    NoOp,
    Create,
    Update,
    Replace,
    Delete,
    /// Imported with no change. An import that changes something is an `Update`.
    Import,
    /// Moved with no change.
    Move,
    /// Dropped from the state by a `removed` block.
    Forget,
}

/// One planned change to a managed resource.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub address: String,
    pub action: Action,
}

/// A finished CLI run. Its `Display` is the configuration and all that the CLI printed.
///
/// Dropping it fails the test if it has a warning that the test did not expect.
#[derive(Debug, Clone)]
pub struct Run {
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Each line of `-json` output.
    pub events: Vec<Value>,
    /// The command line and the configuration.
    pub(crate) context: String,
    unexpected: Option<Arc<warnings::Unexpected>>,
}

impl Run {
    pub(crate) fn new(
        exit_code: Option<i32>,
        stdout: String,
        stderr: String,
        context: String,
    ) -> Run {
        let events = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Run { exit_code, stdout, stderr, events, context, unexpected: None }
    }

    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// The events of one type, such as `apply_complete`.
    pub fn events_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    /// What the plan changes. Reads of data sources are left out.
    pub fn changes(&self) -> Vec<Change> {
        let change = |event: &Value| {
            let action = match event["change"]["action"].as_str()? {
                "noop" | "read" => return None,
                "create" => Action::Create,
                "update" => Action::Update,
                "replace" => Action::Replace,
                "delete" => Action::Delete,
                "import" => Action::Import,
                "move" => Action::Move,
                "remove" | "forget" => Action::Forget,
                other => panic!("unknown action {other}\n{self}"),
            };
            Some(Change { address: text(&event["change"]["resource"]["addr"]), action })
        };
        self.events_of("planned_change").filter_map(change).collect()
    }

    pub fn action(&self, address: &str) -> Action {
        self.changes()
            .iter()
            .find(|change| change.address == address)
            .map_or(Action::NoOp, |change| change.action)
    }

    pub fn errors(&self) -> Vec<Diagnostic> {
        self.diagnostics().filter(|diagnostic| diagnostic.is_error).collect()
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        // `validate -json` prints one document, and a run without `-json` prints for people.
        let document: Value = serde_json::from_str(&self.stdout).unwrap_or_default();
        let listed = items(&document["diagnostics"]).iter().filter_map(Diagnostic::parse);
        let printed = [&self.stdout, &self.stderr].map(|output| Diagnostic::printed(output));
        let all = self.diagnostics().chain(listed).chain(printed.into_iter().flatten());
        all.filter(|diagnostic| !diagnostic.is_error).collect()
    }

    /// The first warning with each summary. Many come once for each resource.
    pub fn distinct_warnings(&self) -> Vec<Diagnostic> {
        let (mut warnings, mut seen) = (self.warnings(), HashSet::new());
        warnings.retain(|warning| seen.insert(warning.summary.clone()));
        warnings
    }

    fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.events_of("diagnostic").filter_map(|event| Diagnostic::parse(&event["diagnostic"]))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n---- exit code {:?} ----", self.context, self.exit_code)?;
        for line in self.stdout.lines() {
            let event: Value = serde_json::from_str(line).unwrap_or_default();
            match event["type"].as_str() {
                None => writeln!(f, "{line}")?,
                Some(
                    "version" | "refresh_start" | "refresh_complete" | "apply_start" | "diagnostic",
                ) => {}
                Some(_) => writeln!(f, "{}", text(&event["@message"]))?,
            }
        }
        for warning in self.distinct_warnings() {
            writeln!(f, "Warning: {warning}")?;
        }
        for error in self.errors() {
            writeln!(f, "Error: {error}")?;
        }
        write!(f, "{}", self.stderr)
    }
}
