//! Checks that fail their test only at its end, so that one run shows all that is wrong.

use std::panic::{AssertUnwindSafe, Location, catch_unwind};

use maas_harness::Run;

#[derive(Default)]
pub struct Checks {
    failed: Vec<String>,
}

impl Checks {
    /// A failed assertion in `check` is printed, and the test goes on.
    #[track_caller]
    pub fn soft(&mut self, check: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(check)).is_err() {
            self.failed.push(Location::caller().to_string());
        }
    }

    /// The run must have succeeded for the test to go on. The rest, its warnings too, is soft.
    #[track_caller]
    pub fn run(&mut self, run: Run, check: impl FnOnce(&Run) -> &Run) {
        run.assert_ok();
        self.soft(move || {
            check(&run);
        });
    }

    pub fn finish(self) {
        assert!(self.failed.is_empty(), "these checks failed: {:#?}", self.failed);
    }
}
