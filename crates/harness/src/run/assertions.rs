//! What a test can demand of a run.

use std::collections::HashSet;
use std::fmt;

use super::{Action, Change, Run};

impl Run {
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

    /// Demands a warning that says `text`, and expects all that do.
    #[track_caller]
    pub fn assert_warning(&self, text: &str) -> &Run {
        self.allow_warning(text).check(
            self.warnings().iter().any(|warning| warning.says(text)),
            format!("no warning says {text:?}"),
        )
    }
}

/// Matches an expected error with a reported one that no other has, by bipartite matching. Errors
/// come in any order, so an earlier expectation may have to give up its match for another that
/// fits.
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
