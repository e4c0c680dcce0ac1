//! Fails a test for each warning that it did not expect.
//!
//! A test says what it expects of a run after the run, so the check waits until the run is dropped.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Diagnostic, Run};

/// The summary of the plan's warning that a running host is edited.
pub const EDIT_WINDOW: &str = "opens an edit window on a running host";

/// The CLI's own answers to a flag or a block that the test chose.
const ASKED_FOR: [&str; 4] = [
    "Resource targeting is in effect",
    "Applied changes may be incomplete",
    "Some objects will no longer be managed",
    "Config generation is experimental",
];

thread_local! {
    static OF_THIS_TEST: Allowed = Allowed::default();
}

/// Lets any later run of this test give the warnings that say one of these texts.
///
/// It holds for each [`Maas`](crate::Maas) that this thread starts. [`Run::assert_warning`],
/// [`Run::allow_warning`] and [`Step::allow_warning`](crate::Step::allow_warning) are narrower.
pub fn allow_warnings(texts: &[&str]) {
    OF_THIS_TEST.with(|allowed| texts.iter().for_each(|text| allowed.add(text)));
}

/// Texts that a warning may say. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Allowed(Arc<Mutex<Vec<String>>>);

impl Allowed {
    pub fn of_this_test() -> Allowed {
        OF_THIS_TEST.with(Allowed::clone)
    }

    pub fn add(&self, text: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(text.to_owned());
    }

    fn covers(&self, warning: &Diagnostic) -> bool {
        let texts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        texts.iter().any(|text| warning.says(text))
    }
}

/// The warnings of a finished run. Dropping it is the check.
#[derive(Debug)]
pub(super) struct Unexpected {
    warnings: Vec<Diagnostic>,
    in_the_run: Allowed,
    in_the_test: Allowed,
    output: String,
}

impl Run {
    /// Makes the end of this run's last clone fail for each warning that nothing has allowed.
    pub(crate) fn watched(mut self, in_the_test: Allowed) -> Run {
        let mut warnings = self.warnings();
        warnings.retain(|it| !ASKED_FOR.iter().any(|start| it.summary.starts_with(start)));
        if !warnings.is_empty() {
            let (in_the_run, output) = (Allowed::default(), self.to_string());
            self.unexpected =
                Some(Arc::new(Unexpected { warnings, in_the_run, in_the_test, output }));
        }
        self
    }

    /// Lets this run give the warnings that say `text`, without demanding one.
    pub fn allow_warning(&self, text: &str) -> &Run {
        self.unexpected.iter().for_each(|unexpected| unexpected.in_the_run.add(text));
        self
    }
}

impl Drop for Unexpected {
    fn drop(&mut self) {
        let is_allowed =
            |it: &&Diagnostic| self.in_the_run.covers(it) || self.in_the_test.covers(it);
        let left = self.warnings.iter().filter(|it| !is_allowed(it));
        let left: String = left.map(|it| format!("\nunexpected warning: {it}")).collect();
        assert!(
            left.is_empty() || std::thread::panicking(),
            "{}\n{left}\nIf it is true, expect it with `assert_warning` or `allow_warnings`.",
            self.output
        );
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use serde_json::json;

    use super::{Allowed, Run, allow_warnings};

    fn run(stdout: &str) -> Run {
        Run::new(Some(0), stdout.to_owned(), String::new(), String::new())
            .watched(Allowed::of_this_test())
    }

    fn warned(summaries: &[&str]) -> Run {
        let line = |summary: &&str| {
            let diagnostic = json!({"severity": "warning", "summary": summary});
            json!({"type": "diagnostic", "diagnostic": diagnostic}).to_string() + "\n"
        };
        run(&summaries.iter().map(line).collect::<String>())
    }

    #[test]
    #[should_panic(expected = "unexpected warning: no pool")]
    fn expecting_one_warning_excuses_no_other() {
        warned(&["no zone", "no pool"]).assert_warning("zone");
    }

    #[test]
    fn a_run_answers_for_itself_and_a_test_for_all() {
        let first = warned(&["no zone", "Resource targeting is in effect"]);
        drop(first.clone());
        first.allow_warning("zone");
        assert!(catch_unwind(|| drop(warned(&["no zone"]))).is_err());
        allow_warnings(&["zone"]);
        warned(&["no zone"]).assert_ok();
        assert!(std::thread::spawn(|| drop(warned(&["no zone"]))).join().is_err());
    }

    #[test]
    fn output_for_people_is_read_too() {
        let plain = "Warning: No zone\n\nIt is not\nthere.\n\nError: No pool\n\nAt all.\n";
        let coloured = "\x1b[33m╷\x1b[0m\n\x1b[33m│\x1b[0m \x1b[1mWarning: \x1b[0mNo zone\n\
                        \x1b[33m│\x1b[0m It is not\n\x1b[33m│\x1b[0m there.\n╵\nAt all.\n";
        let document = serde_json::to_string_pretty(&json!({"diagnostics": [
            {"severity": "warning", "summary": "No zone", "detail": "It is not there."},
        ]}));
        for output in [plain, coloured, &document.unwrap()] {
            let warnings = run(output).allow_warning("No zone").warnings();
            assert_eq!(Vec::from_iter(warnings.iter().map(|it| &*it.detail)), ["It is not there."]);
            assert!(catch_unwind(|| drop(run(output))).is_err());
        }
    }
}
