//! Puts back the name, tags and links that an instance changed on its machine.

use super::allocated::AllocatedMachine;
use super::originals::{Originals, Swap};
use super::ownership::Ownership;
use super::wiring::Wiring;
use super::{Stop, describe};
use crate::prelude::*;
use crate::shared::machines;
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
        machines::tags::remove(fleet, &machine.system_id, tag).await?;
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
pub async fn unwire(
    cx: &Context,
    fleet: &Fleet,
    guard: &MachineGuard,
    holding: &AllocatedMachine,
) -> Result<()> {
    let AllocatedMachine { machine, originals, .. } = holding;
    if !is_wired(originals, machine) {
        return Ok(());
    }
    let outcome = relink(fleet, guard, holding).await;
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

async fn relink(
    fleet: &Fleet,
    guard: &MachineGuard,
    holding: &AllocatedMachine,
) -> Result<(), Stop> {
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
    let mut refusal = None;
    for (nic, now, swap) in Vec::from_iter(changed(originals, machine)) {
        match now.undone(swap).apply(fleet, guard, machine, nic).await {
            Err(failed @ Stop::Failed(_)) => refusal = refusal.or(Some(failed)),
            outcome => outcome?,
        }
    }
    let links = machine.interface_set.iter().flat_map(|nic| &nic.links);
    for link in Vec::from_iter(links) {
        if let Some(nic) = originals.gateways.get(&link.id)
            && !machine.gateway_links().contains(&link.id)
        {
            guard.interface_writer().interfaces().set_default_gateway(*nic, link.id).await?;
        }
    }
    refusal.map_or(Ok(()), Err)
}
