//! Holds the apply of a release to the `erase_on_release` that its plan had.

use crate::prelude::*;

/// The provider's argument. Also the key in private state that says that the last refresh had it.
const SWITCH: &str = "erase_on_release";

pub fn note_setting(cx: &Context) {
    cx.remember(SWITCH, cx.settings().erase_on_release.then_some(true));
}

pub fn plan_with_setting(cx: &Context) {
    cx.plan_with(SWITCH, cx.settings().erase_on_release);
}

pub fn require_as_planned(cx: &Context) -> Result<()> {
    // The plan does not record the setting for a deposed object, or if the provider block was
    // unknown. The last refresh stands in for it then.
    let was_planned = cx.planned_with(SWITCH).or_else(|| cx.recall(SWITCH)).unwrap_or_default();
    let (summary, difference) = match (was_planned, cx.settings().erase_on_release) {
        (true, false) => (
            "The planned erase would be skipped",
            "with `erase_on_release`, and this apply lacks it",
        ),
        (false, true) => {
            ("The erase was not planned", "without `erase_on_release`, and this apply has it")
        }
        _ => return Ok(()),
    };
    let detail = format!(
        "The release was planned {difference}. Nothing was changed. Plan again with a refresh, and \
         set MAAS_ERASE_ON_RELEASE for both the plan and the apply, or for neither."
    );
    Err(Diagnostic::error(summary, detail))
}
