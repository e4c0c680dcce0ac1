//! Sees to it that a release erases the disks as was asked, or does not happen.

use super::allocated::AllocatedMachine;
use super::ownership::Ownership;
use super::params::ReleaseParams;
use super::{Instance, describe};
use crate::prelude::*;

/// The provider's argument. Also the key in private state that says that the last refresh had it.
const SWITCH: &str = "erase_on_release";

/// The release that `params` and the provider block ask for.
pub fn request(fleet: &Fleet, params: Option<&ReleaseParams>) -> api::ReleaseParams {
    let mut request = params.map(ReleaseParams::request).unwrap_or_default();
    let is_asked = [request.erase, request.quick_erase, request.secure_erase].contains(&Some(true));
    if is_asked || fleet.settings().erase_on_release {
        // MAAS 3.4 ignores the way to erase unless it is also told to erase, and takes the site's
        // `quick_erase` if the request has none.
        request.erase = Some(true);
        request.quick_erase.get_or_insert(false);
    }
    request
}

pub fn note_setting(cx: &Context) {
    cx.remember(SWITCH, cx.settings().erase_on_release.then_some(true));
}

pub fn plan_with_setting(cx: &Context) {
    cx.plan_with(SWITCH, cx.settings().erase_on_release);
}

pub fn require_as_planned(cx: &Context) -> Result<()> {
    // No note comes from the plan of a deposed object, or one with an unknown provider block.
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

/// Refuses to pass over an erase because the instance may not release the machine.
pub fn require_within_reach(
    request: &api::ReleaseParams,
    prior: &Instance,
    holding: &AllocatedMachine,
) -> Result<()> {
    let was_deployed = prior.status.known().is_some_and(|status| status == "Deployed");
    let why = match holding.ownership {
        _ if request.erase.is_none() || holding.has_agent || holding.is_leaving => return Ok(()),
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
    let (name, status) = (describe(&holding.machine), holding.machine.status);
    let detail = format!("The status of {name} is {status}. {why}");
    Err(Diagnostic::error("The disks cannot be erased", detail))
}

/// Refuses an erase that MAAS would not do, or would do less thoroughly than `request` asks.
pub async fn check(
    fleet: &Fleet,
    request: &api::ReleaseParams,
    machine: &api::Machine,
) -> Result<()> {
    if request.erase.is_none() {
        return Ok(());
    }
    let refuse = |why: &str| {
        let detail = format!("{} is not released. {why}", describe(machine));
        let error = Diagnostic::error("MAAS would not erase the disks as asked", detail);
        Err(error.at(Instance::RELEASE_PARAMS))
    };
    if machine.is_dpu {
        return refuse("It is a DPU, whose disks MAAS does not erase.");
    }
    let Some(site) = fleet.maas().imposed_erase_mode().await? else { return Ok(()) };
    let (setting, remedy) = if request.secure_erase == Some(true) && !site.secure {
        ("`disk_erase_with_secure_erase` is off", "drop `secure_erase`")
    } else if request.quick_erase != Some(true) && site.quick {
        ("`disk_erase_with_quick_erase` is on", "accept a quick erase with `quick_erase = true`")
    } else {
        return Ok(());
    };
    refuse(&format!(
        "With `enable_disk_erasing_on_release`, MAAS erases in its own way whatever a release asks \
         for, and its setting {setting}. Change either setting in MAAS, or {remedy}."
    ))
}
