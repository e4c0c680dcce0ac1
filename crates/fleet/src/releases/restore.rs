//! Puts back the name, tags and links that an instance changed on its machine.

use maas::{Interface, Machine, MachineParams, Status};

use super::{OnEvent, ReleaseError, ReleaseEvent, RestoreError};
use crate::allocations::wiring::{apply_wirings, choose_gateways};
use crate::allocations::{AllocatedMachine, Originals, Ownership, Swap, Wiring};
use crate::{Fleet, MachineGuard, label};

/// Makes a refusal a warning, since it would otherwise keep the instance in the state for ever.
pub fn warn_if_refused(
    machine: &str,
    outcome: Result<(), RestoreError>,
    on_event: OnEvent<'_>,
) -> Result<(), ReleaseError> {
    match outcome {
        Err(cause) if cause.is_interruption() => {
            return Err(ReleaseError::Interrupted(cause.into()));
        }
        Err(cause) => on_event(ReleaseEvent::NotPutBack { machine: machine.to_owned(), cause }),
        Ok(()) => {}
    }
    Ok(())
}

pub async fn unlabel(
    fleet: &Fleet,
    guard: &MachineGuard,
    allocated: &AllocatedMachine,
) -> Result<(), RestoreError> {
    let AllocatedMachine { machine, originals, .. } = allocated;
    for tag in originals.added_tags.iter().filter(|tag| machine.tag_names.contains(tag)) {
        fleet.tags().remove(&machine.system_id, tag).await?;
    }
    let hostname = Swap::undo(originals.hostname.as_ref(), &machine.hostname);
    let domain = Swap::undo(originals.domain.as_ref(), &machine.domain.id).map(|id| id.to_string());
    if hostname.is_some() || domain.is_some() {
        guard.update(&MachineParams { hostname, domain, ..Default::default() }).await?;
    }
    Ok(())
}

/// Each interface that the instance changed, with its wiring now.
fn changed<'a>(
    originals: &'a Originals,
    machine: &'a Machine,
) -> impl Iterator<Item = (&'a Interface, Wiring, &'a Swap<Wiring>)> {
    machine.interface_set.iter().filter_map(|nic| {
        let (_, swap) = originals.interfaces.iter().find(|(id, _)| *id == nic.id)?;
        Some((nic, Wiring::of(machine, nic), swap))
    })
}

/// Whether links are to be put back.
pub fn is_wired(originals: &Originals, machine: &Machine) -> bool {
    changed(originals, machine).any(|(_, now, swap)| now.undone(swap) != now)
}

/// Puts the links back. It is an error only if an address of the instance's stays on the machine.
pub async fn unwire(
    guard: &MachineGuard,
    allocated: &AllocatedMachine,
    on_event: OnEvent<'_>,
) -> Result<(), ReleaseError> {
    let AllocatedMachine { machine, originals, .. } = allocated;
    if !is_wired(originals, machine) {
        return Ok(());
    }
    let Err(cause) = relink(guard, allocated).await else { return Ok(()) };
    if !cause.is_interruption() {
        let now = guard.machine().await?;
        let left = changed(originals, &now).flat_map(|(_, now, swap)| now.given_addresses(swap));
        let addresses = Vec::from_iter(left);
        if !addresses.is_empty() {
            return Err(ReleaseError::AddressesLeft {
                machine: label(&now),
                addresses,
                cause: cause.into(),
            });
        }
    }
    warn_if_refused(&label(machine), Err(cause), on_event)
}

async fn relink(guard: &MachineGuard, allocated: &AllocatedMachine) -> Result<(), RestoreError> {
    let AllocatedMachine { machine, originals, ownership, .. } = allocated;
    let is_idle = match machine.status {
        Status::Ready | Status::New | Status::Broken => true,
        Status::Allocated => *ownership == Ownership::Ours || guard.is_awaited().await?,
        _ => false,
    };
    if !is_idle {
        return Err(RestoreError::InUse(machine.status));
    }
    let (mut without_ours, mut earlier) = (Vec::new(), Vec::new());
    for (nic, now, swap) in changed(originals, machine) {
        let undone = now.undone(swap);
        let shared = now.shared_with(&undone);
        earlier.extend((undone != shared).then_some((nic, undone)));
        without_ours.extend((shared != now).then_some((nic, shared)));
    }
    // Separate requests, so that an earlier link which cannot come back holds nothing else up.
    let mut refusal = None;
    for wirings in std::iter::once(&without_ours[..]).chain(earlier.chunks(1)) {
        match apply_wirings(guard, machine, wirings).await.map_err(RestoreError::Wiring) {
            Err(failed) if !failed.is_interruption() => refusal = refusal.or(Some(failed)),
            outcome => outcome?,
        }
    }
    let mut lost = Vec::from_iter(originals.gateways.keys().copied());
    lost.retain(|link| !machine.gateway_links().contains(link));
    if !lost.is_empty() {
        choose_gateways(guard, &lost).await.map_err(RestoreError::Wiring)?;
    }
    refusal.map_or(Ok(()), Err)
}
