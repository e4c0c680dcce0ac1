//! Sees to it that a release erases the disks as was asked, or does not happen.

use fleet::allocations::{AllocatedMachine, Ownership};

use super::Instance;
use super::params::ReleaseParams;
use crate::prelude::*;
use crate::shared::machines::label;

/// The release that `params` and the provider block ask for.
pub fn request(fleet: &Fleet, params: Option<&ReleaseParams>) -> api::ReleaseParams {
    fleet.releases().request(params.map(ReleaseParams::request).unwrap_or_default())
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
