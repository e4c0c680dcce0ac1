//! A correct plan is quiet. The harness fails each run here that has a warning which is not named.

mod host;
mod repeats;
mod tainted;

use maas_harness::Run;

const MAY_EDIT: &str = "edit_deployed_machines = true";

/// Demands success, and exactly this many warnings that say `text`.
#[track_caller]
fn assert_warns(run: &Run, text: &str, count: usize) {
    let found = run.warnings().iter().filter(|it| it.says(text)).count();
    run.assert_ok().allow_warning(text);
    run.check(found == count, format!("{found} warnings say {text:?}, not {count}"));
}
