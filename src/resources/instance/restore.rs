//! Puts back the name, tags and links that an instance changed on its machine.

use super::allocated::AllocatedMachine;
use super::originals::{Originals, Swap};
use super::ownership::Ownership;
use super::wiring::{self, Wiring};
use super::{Stop, describe};
use crate::prelude::*;
use fleet::MachineGuard;
use maas::Status;

/// What MAAS refuses to take back must not keep the instance in the state for ever.
pub fn lenient(cx: &Context, name: &str, outcome: Result<(), Stop>) -> Result<()> {
    match outcome {
        Err(Stop::Failed(why)) => {
            let detail = format!("{name} is not as this instance found it. {why}");
            cx.warn(Diagnostic::warning("Not everything was put back", detail));
            Ok(())
        }
        outcome => Ok(outcome?),
    }
}

pub async fn untag(fleet: &Fleet, machine: &api::Machine, tag: &String) -> fleet::Result<()> {
    if machine.tag_names.contains(tag) {
        fleet.tags().remove(&machine.system_id, tag).await?;
    }
    Ok(())
}

pub async fn unlabel(
    fleet: &Fleet,
    guard: &MachineGuard,
    holding: &AllocatedMachine,
) -> Result<(), Stop> {
    let AllocatedMachine { machine, originals, .. } = holding;
    for tag in &originals.added_tags {
        untag(fleet, machine, tag).await?;
    }
    let hostname = Swap::undo(originals.hostname.as_ref(), &machine.hostname);
    let domain = Swap::undo(originals.domain.as_ref(), &machine.domain.id).map(|id| id.to_string());
    if hostname.is_some() || domain.is_some() {
        guard.update(&api::MachineParams { hostname, domain, ..Default::default() }).await?;
    }
    Ok(())
}

/// Each interface that the instance changed, with its wiring now.
fn changed<'a>(
    originals: &'a Originals,
    machine: &'a api::Machine,
) -> impl Iterator<Item = (&'a api::Interface, Wiring, &'a Swap<Wiring>)> {
    machine.interface_set.iter().filter_map(|nic| {
        let (_, swap) = originals.interfaces.iter().find(|(id, _)| *id == nic.id)?;
        Some((nic, Wiring::of(machine, nic), swap))
    })
}

/// Whether links are to be put back.
pub fn is_wired(originals: &Originals, machine: &api::Machine) -> bool {
    changed(originals, machine).any(|(_, now, swap)| now.undone(swap) != now)
}

/// Puts the links back. It is an error only if an address of the instance's stays on the machine.
pub async fn unwire(cx: &Context, guard: &MachineGuard, holding: &AllocatedMachine) -> Result<()> {
    let AllocatedMachine { machine, originals, .. } = holding;
    if !is_wired(originals, machine) {
        return Ok(());
    }
    let outcome = relink(guard, holding).await;
    if let Err(Stop::Failed(why)) = &outcome {
        let now = guard.machine().await?;
        let left = changed(originals, &now).flat_map(|(_, now, swap)| now.given_addresses(swap));
        let left = Vec::from_iter(left).join(", ");
        if !left.is_empty() {
            let detail = format!("{} still has {left}. {why}", describe(&now));
            return Err(Diagnostic::error("The machine's next user would get our address", detail));
        }
    }
    lenient(cx, &describe(machine), outcome)
}

async fn relink(guard: &MachineGuard, holding: &AllocatedMachine) -> Result<(), Stop> {
    let AllocatedMachine { machine, originals, ownership, .. } = holding;
    let is_idle = match machine.status {
        Status::Ready | Status::New | Status::Broken => true,
        Status::Allocated => *ownership == Ownership::Ours || guard.is_awaited().await?,
        _ => false,
    };
    if !is_idle {
        let detail = format!("Its status is {} by now.", machine.status);
        return Err(Diagnostic::error("Its links cannot be changed", detail).into());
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
        match wiring::apply(guard, machine, wirings).await {
            Err(failed @ Stop::Failed(_)) => refusal = refusal.or(Some(failed)),
            outcome => outcome?,
        }
    }
    let mut lost = Vec::from_iter(originals.gateways.keys().copied());
    lost.retain(|link| !machine.gateway_links().contains(link));
    if !lost.is_empty() {
        wiring::choose_gateways(guard, &lost).await?;
    }
    refusal.map_or(Ok(()), Err)
}
