//! Puts back the name, tags and network that an instance changed on its machine.

use layout::network::Rewiring;
use maas::{Interface, Machine, MachineParams, Status};

use super::{OnEvent, ReleaseError, ReleaseEvent, RestoreError};
use crate::allocations::wiring::{apply_wirings, choose_gateways};
use crate::allocations::{AllocatedMachine, Originals, Ownership, Swap, Wiring};
use crate::{Fleet, MachineGuard, Observed, label};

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

fn has_links(originals: &Originals, machine: &Machine) -> bool {
    changed(originals, machine).any(|(_, now, swap)| now.undone(swap) != now)
}

/// Whether links, or a whole network, are to be put back.
pub fn is_wired(originals: &Originals, machine: &Machine) -> bool {
    originals.network.as_ref().is_some_and(|it| it.before != it.after)
        || has_links(originals, machine)
}

pub fn lacks_bridge(originals: &Originals, machine: &Machine) -> bool {
    originals
        .network
        .as_ref()
        .is_some_and(|it| it.lacks_bridge(&Observed::of_machine(machine).layout))
}

/// The wiring of a machine that was never deployed may have stopped halfway.
pub fn note_halfway(allocated: &mut AllocatedMachine) {
    let AllocatedMachine { machine, originals, ownership, .. } = allocated;
    if machine.status == Status::Allocated
        && *ownership == Ownership::Ours
        && let Some(network) = originals.network.as_mut().filter(|it| it.before != it.after)
    {
        network.stopped_at(&Observed::of_machine(machine).layout);
    }
}

/// Puts the network back. It is an error only if an address of the instance's stays on the machine.
pub async fn unwire(
    guard: &MachineGuard,
    allocated: &mut AllocatedMachine,
    on_event: OnEvent<'_>,
) -> Result<(), ReleaseError> {
    if !is_wired(&allocated.originals, &allocated.machine) {
        return Ok(());
    }
    // Taken out, since the machine does not show that this has been done.
    let network = allocated.originals.network.take();
    let Err(cause) = Box::pin(rewire(guard, allocated, network.clone())).await else {
        return Ok(());
    };
    if !cause.is_interruption() {
        let now = guard.machine().await?;
        let left = changed(&allocated.originals, &now)
            .flat_map(|(_, now, swap)| now.given_addresses(swap));
        let given = network.iter().flat_map(Rewiring::given_addresses).map(|it| it.to_string());
        let addresses =
            Vec::from_iter(left.chain(given.filter(|it| now.ip_addresses.contains(it))));
        if !addresses.is_empty() {
            return Err(ReleaseError::AddressesLeft {
                machine: label(&now),
                addresses,
                cause: cause.into(),
            });
        }
    }
    warn_if_refused(&label(&allocated.machine), Err(cause), on_event)
}

/// The whole network goes first: an instance that has both got it after its links.
async fn rewire(
    guard: &MachineGuard,
    allocated: &AllocatedMachine,
    network: Option<Rewiring>,
) -> Result<(), RestoreError> {
    let AllocatedMachine { machine, originals, ownership, .. } = allocated;
    let is_idle = match machine.status {
        Status::Ready | Status::New | Status::Broken => true,
        Status::Allocated => *ownership == Ownership::Ours || guard.is_awaited().await?,
        _ => false,
    };
    if !is_idle {
        return Err(RestoreError::InUse(machine.status));
    }
    let Some(mut network) = network else { return relink(guard, originals, machine).await };
    network.follow_release(&Observed::of_machine(machine).layout);
    guard.undo_rewiring(&network).await.map_err(RestoreError::Wiring)?;
    if originals.interfaces.is_empty() {
        return Ok(());
    }
    relink(guard, originals, &*guard.machine().await?).await
}

async fn relink(
    guard: &MachineGuard,
    originals: &Originals,
    machine: &Machine,
) -> Result<(), RestoreError> {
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
