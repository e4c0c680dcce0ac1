//! Gives a machine back, and words what the release reports.

use fleet::Failure;
use fleet::allocations::{AllocatedMachine, WiringFailure};
use fleet::releases::{ReleaseError, ReleaseEvent, RestoreError};

use super::label;
use crate::prelude::*;
use crate::shared::interfaces;

/// `fleet` gives the time limit, and `cx` takes the warnings.
pub async fn give_back(
    cx: &Context,
    fleet: &Fleet,
    allocated: &mut AllocatedMachine,
    request: api::ReleaseParams,
) -> Result<()> {
    let on_event = |event| report(cx, event);
    let outcome = Box::pin(fleet.releases().give_back(allocated, request, &on_event)).await;
    outcome.map_err(|error| match may_be_dead(&error) {
        true => explain(error).note(way_out(&allocated.machine)),
        false => explain(error),
    })
}

/// MAAS refuses at once if it knows that it cannot reach the BMC, and else fails the release later.
fn may_be_dead(error: &ReleaseError) -> bool {
    match error {
        ReleaseError::Fleet(error) => {
            matches!(error.maas(), Some(api::Error::BmcUnreachable { .. }))
        }
        ReleaseError::Failed { .. } => true,
        _ => false,
    }
}

/// MAAS deletes a machine in any status, and without its BMC.
fn way_out(machine: &api::Machine) -> String {
    format!(
        "{} is not released, and may still be running. If its BMC can be mended, do that and apply \
         again. If the server is dead for good, unplug it, delete it in MAAS (`maas PROFILE machine \
         delete {}`), and apply again. That frees its addresses, and does not erase its disks.",
        label(machine),
        machine.system_id
    )
}

pub fn report(cx: &Context, event: ReleaseEvent) {
    match event {
        ReleaseEvent::Releasing { machine } => cx.progress(format!("releasing {machine}")),
        ReleaseEvent::Unproven { machine, status } => {
            let detail = format!(
                "The status of {machine} is {status}, and MAAS does not show that this resource \
                 deployed it. If it is yours, release it in MAAS."
            );
            cx.warn(Diagnostic::warning("The machine was not released", detail));
        }
        ReleaseEvent::NotPutBack { machine, cause } => {
            let detail =
                format!("{machine} is not as this resource found it. {}", not_restored(cause));
            cx.warn(Diagnostic::warning("Not everything was put back", detail));
        }
    }
}

pub fn explain(error: ReleaseError) -> Diagnostic {
    match error {
        ReleaseError::Fleet(error) => error.into(),
        ReleaseError::Interrupted(cause) => not_restored(*cause),
        ReleaseError::WrongStatus { machine, status } => {
            let detail = format!(
                "The status of {machine} is {status}. Nothing was changed. Bring it back to \
                 Deployed, with maas_rescue, maas_mark_fixed or maas_abort, and apply again."
            );
            Diagnostic::error("The machine cannot be released now", detail)
        }
        ReleaseError::RunsVmHost { machine, host } => {
            let detail = format!(
                "{machine} runs the VM host {host}. Nothing was changed. Remove that from MAAS, or \
                 set `force`."
            );
            Diagnostic::error("The machine is a VM host", detail).at_first_of(["release_params"])
        }
        ReleaseError::WouldNotErase { machine, reason } => {
            let detail = format!("{machine} is not released. {reason}");
            Diagnostic::error("MAAS would not erase the disks as asked", detail)
                .at_first_of(["release_params"])
        }
        ReleaseError::ChangedHands { machine } => {
            let detail =
                format!("Somebody changed {machine} just now. It was not released. Apply again.");
            Diagnostic::error("The machine changed hands", detail)
        }
        ReleaseError::Failed { machine, status, events } => {
            let detail = format!(
                "The status of {machine} is {status}. Mend the cause and apply again, or release \
                 it in MAAS."
            );
            Diagnostic::error("The release failed", detail).note(events)
        }
        ReleaseError::AddressesLeft { machine, addresses, cause } => {
            let detail =
                format!("{machine} still has {}. {}", addresses.join(", "), not_restored(*cause));
            Diagnostic::error("The machine's next user would get our address", detail)
        }
    }
}

fn not_restored(error: RestoreError) -> Diagnostic {
    match error {
        RestoreError::Fleet(error) => error.into(),
        RestoreError::Wiring(failure) => explain_wiring(failure),
        RestoreError::InUse(status) => Diagnostic::error(
            "Its links cannot be changed",
            format!("Its status is {status} by now."),
        ),
    }
}

pub fn explain_wiring(failure: WiringFailure) -> Diagnostic {
    interfaces::explain(match failure {
        Failure::Request(why) => why.into(),
        Failure::Refused(why) => Failure::Refused(why),
        Failure::Failed { cause, relinked, placeholder_left } => {
            Failure::Failed { cause, relinked, placeholder_left }
        }
    })
}
