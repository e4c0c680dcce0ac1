//! What one CLI run did, read from its `-json` output.

use std::collections::HashSet;
use std::fmt;

use serde_json::Value;

use crate::text;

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

/// An error or a warning.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub is_error: bool,
    pub summary: String,
    pub detail: String,
    /// The resource that it is about, or empty.
    pub address: String,
    /// The source lines that it points at, or empty.
    pub code: String,
}

impl Diagnostic {
    /// Whether the summary or the detail contains this text.
    pub fn says(&self, text: &str) -> bool {
        self.summary.contains(text) || self.detail.contains(text)
    }

    /// Whether it points at the line that sets this argument or opens this block.
    pub fn is_at(&self, attribute: &str) -> bool {
        let spaced = self.code.replace('=', " = ").replace('{', " { ");
        let words: Vec<&str> = spaced.split_whitespace().collect();
        words.windows(2).any(|pair| pair[0] == attribute && matches!(pair[1], "=" | "{"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { summary, address, code, detail, .. } = self;
        write!(f, "{summary}\n    {address} | {}\n    {detail}", code.trim())
    }
}

/// A finished CLI run. Its `Display` is the configuration and all that the CLI printed.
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
}

impl Run {
    pub(crate) fn new(
        exit_code: Option<i32>,
        stdout: String,
        stderr: String,
        context: String,
    ) -> Run {
        let events = stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Run { exit_code, stdout, stderr, events, context }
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
        self.diagnostics().filter(|diagnostic| !diagnostic.is_error).collect()
    }

    /// The first warning with each summary. Many come once for each resource.
    pub fn distinct_warnings(&self) -> Vec<Diagnostic> {
        let (mut warnings, mut seen) = (self.warnings(), HashSet::new());
        warnings.retain(|warning| seen.insert(warning.summary.clone()));
        warnings
    }

    fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.events_of("diagnostic").filter_map(|event| diagnostic(&event["diagnostic"]))
    }

    /// Fails with the run's output unless `holds`.
    #[track_caller]
    pub fn check(&self, holds: bool, complaint: impl fmt::Display) -> &Run {
        assert!(holds, "{complaint}\n{self}\n{complaint}");
        self
    }

    #[track_caller]
    pub fn assert_ok(&self) -> &Run {
        self.check(self.succeeded(), "the run should have succeeded")
    }

    /// Demands success and a plan that changes no resource.
    #[track_caller]
    pub fn assert_empty(&self) -> &Run {
        self.assert_ok().assert_actions(&[])
    }

    /// Demands exactly these changes. An address may end in `*`; the first that matches counts.
    #[track_caller]
    pub fn assert_actions(&self, expected: &[(&str, Action)]) -> &Run {
        let matches = |pattern: &str, address: &str| {
            pattern.strip_suffix('*').map_or(pattern == address, |start| address.starts_with(start))
        };
        let changes = self.changes();
        let mut wrong = Vec::new();
        for Change { address, action } in &changes {
            let rule = expected.iter().find(|(pattern, _)| matches(pattern, address));
            let wanted = rule.map_or(Action::NoOp, |(_, action)| *action);
            if wanted != *action {
                wrong.push(format!("{address}: expected {wanted:?}, planned {action:?}"));
            }
        }
        for (pattern, wanted) in expected {
            if *wanted != Action::NoOp
                && !changes.iter().any(|change| matches(pattern, &change.address))
            {
                wrong.push(format!("{pattern}: expected {wanted:?}, planned nothing"));
            }
        }
        self.check(wrong.is_empty(), wrong.join("\n"))
    }

    /// Demands failure with exactly these errors, each as `(attribute, text)`, in any order.
    /// An empty attribute means that the error may point anywhere.
    #[track_caller]
    pub fn assert_errors(&self, expected: &[(&str, &str)]) -> &Run {
        self.check(!self.succeeded(), "the run should have failed");
        let errors = self.errors();
        let fits = |wanted: usize, error: usize| {
            let ((attribute, text), error) = (expected[wanted], &errors[error]);
            error.says(text) && (attribute.is_empty() || error.is_at(attribute))
        };
        let mut owners = vec![None; errors.len()];
        for (wanted, (attribute, text)) in expected.iter().enumerate() {
            let found = assign(wanted, &fits, &mut owners, &mut HashSet::new());
            self.check(found, format!("no error at {attribute:?} says {text:?}"));
        }
        let unowned = errors.iter().zip(owners).filter(|(_, owner)| owner.is_none());
        let unexpected: Vec<_> = unowned.map(|(error, _)| error).collect();
        self.check(unexpected.is_empty(), format!("unexpected errors: {unexpected:#?}"))
    }

    #[track_caller]
    pub fn assert_warning(&self, text: &str) -> &Run {
        self.check(
            self.warnings().iter().any(|warning| warning.says(text)),
            format!("no warning says {text:?}"),
        )
    }
}

/// Gives an expectation an error of its own, moving earlier ones to others that fit them. Errors
/// come in any order, so the first fit may be the only fit of a later expectation.
fn assign(
    wanted: usize,
    fits: &impl Fn(usize, usize) -> bool,
    owners: &mut [Option<usize>],
    tried: &mut HashSet<usize>,
) -> bool {
    let found = (0..owners.len()).find(|&error| {
        fits(wanted, error)
            && tried.insert(error)
            && owners[error].is_none_or(|owner| assign(owner, fits, owners, tried))
    });
    found.inspect(|&error| owners[error] = Some(wanted)).is_some()
}

/// `None` for the notice that every run with `dev_overrides` prints.
fn diagnostic(json: &Value) -> Option<Diagnostic> {
    let summary = text(&json["summary"]);
    (!summary.starts_with("Provider development overrides")).then(|| Diagnostic {
        is_error: json["severity"] == "error",
        summary,
        detail: text(&json["detail"]),
        address: text(&json["address"]),
        code: text(&json["snippet"]["code"]),
    })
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Run;

    fn failed_with(summaries: [&str; 2]) -> Run {
        let line = |summary| {
            json!({"type": "diagnostic", "diagnostic": {"severity": "error", "summary": summary}})
                .to_string()
        };
        Run::new(Some(1), summaries.map(line).join("\n"), String::new(), String::new())
    }

    #[test]
    fn errors_match_in_any_order() {
        for summaries in [["no tag", "no tag or zone"], ["no tag or zone", "no tag"]] {
            failed_with(summaries).assert_errors(&[("", "no tag"), ("", "zone")]);
        }
    }

    #[test]
    #[should_panic(expected = "says \"zone\"")]
    fn one_error_does_not_meet_two_expectations() {
        failed_with(["no tag or zone", "no pool"]).assert_errors(&[("", "no tag"), ("", "zone")]);
    }
}
