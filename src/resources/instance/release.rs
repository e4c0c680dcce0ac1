//! Destroys an instance, and words what a release reports.

use fleet::allocations::{AllocatedMachine, Ownership};
use fleet::releases::{ReleaseError, ReleaseEvent, RestoreError};

use super::{Instance, erase, held, network, reinstall, wiring};
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::tags::untagged;

pub async fn delete(cx: &Context, prior: &Instance) -> Result<()> {
    erase::require_as_planned(cx)?;
    let request = erase::request(cx, prior.release_params.as_ref());
    // Taking the lock may close an edit window, which is not for a machine that is somebody else's.
    let Some(mut allocated) = held::read(cx, prior, false).await? else { return Ok(()) };
    let reinstall = Box::pin(reinstall::call_off(cx, prior, &mut allocated)).await?;
    erase::require_erasable(&request, prior, &allocated)?;
    if allocated.ownership == Ownership::Taken {
        held::warn_unless_running(cx, &allocated);
        return Ok(());
    }
    let (tags, id) =
        (allocated.originals.added_tags.clone(), [allocated.machine.system_id.clone()]);
    let unfinished = network::take_unfinished(cx, &mut allocated, prior.network.is_some()).await?;
    Box::pin(super::succession::give_up(cx, prior, &mut allocated, request)).await?;
    if let Some(record) = unfinished {
        record.finish().await?;
    }
    if let Some(job) = reinstall {
        job.withdraw(cx).await?;
    }
    for tag in tags {
        untagged(cx, &tag, &id).await?;
    }
    Ok(())
}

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
                "The status of {machine} is {status}, and MAAS does not show that this instance \
                 deployed it. If it is yours, release it in MAAS."
            );
            cx.warn(Diagnostic::warning("The machine was not released", detail));
        }
        ReleaseEvent::NotPutBack { machine, cause } => {
            let detail =
                format!("{machine} is not as this instance found it. {}", not_restored(cause));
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
            Diagnostic::error("The machine is a VM host", detail).at(Instance::RELEASE_PARAMS)
        }
        ReleaseError::WouldNotErase { machine, reason } => {
            let detail = format!("{machine} is not released. {reason}");
            Diagnostic::error("MAAS would not erase the disks as asked", detail)
                .at(Instance::RELEASE_PARAMS)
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
        RestoreError::Wiring(failure) => wiring::explain(failure),
        RestoreError::InUse(status) => Diagnostic::error(
            "Its links cannot be changed",
            format!("Its status is {status} by now."),
        ),
    }
}
