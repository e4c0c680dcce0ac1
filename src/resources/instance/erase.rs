//! Sees to it that a release erases the disks as was asked, or does not happen.

use fleet::allocations::{AllocatedMachine, Ownership};

use super::Instance;
use super::params::ReleaseParams;
use crate::prelude::*;
use crate::shared::machines::label;

/// The provider's argument. Also the key in private state that says that the last refresh had it.
const SWITCH: &str = "erase_on_release";

/// The release that `params` and the provider block ask for.
pub fn request(fleet: &Fleet, params: Option<&ReleaseParams>) -> api::ReleaseParams {
    fleet.releases().request(params.map(ReleaseParams::request).unwrap_or_default())
}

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

/// Fails if an erase is asked for, but would be skipped because the instance may not release the
/// machine.
pub fn require_erasable(
    request: &api::ReleaseParams,
    prior: &Instance,
    allocated: &AllocatedMachine,
) -> Result<()> {
    let was_deployed = prior.status.known().is_some_and(|status| status == "Deployed");
    let why = match allocated.ownership {
        Ownership::Ours if request.erase.is_some() && allocated.is_to_stay_broken() => {
            "An action took it out of service, and an erase would make it Ready. Run maas_erase or \
             maas_mark_fixed first, or destroy the instance without an erase."
        }
        _ if request.erase.is_none() || allocated.has_agent || allocated.is_leaving => {
            return Ok(());
        }
        Ownership::Unproven => {
            "MAAS does not show that this instance deployed it. If it is yours, release it in MAAS \
             with an erase. If not, remove the instance with `terraform state rm`."
        }
        Ownership::Released | Ownership::Taken if was_deployed => {
            "It was released after the last refresh, and may still hold its data. Plan again to go \
             on without the erase."
        }
        _ => return Ok(()),
    };
    let (name, status) = (label(&allocated.machine), allocated.machine.status);
    let detail = format!("The status of {name} is {status}. {why}");
    Err(Diagnostic::error("The disks cannot be erased", detail))
}
