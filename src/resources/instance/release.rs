//! Gives a machine back as it was found.

use super::holding::Holding;
use super::originals::Swap;
use super::params::ReleaseParams;
use super::standing::{RELEASING, Standing};
use super::wiring::Wiring;
use super::{Instance, Stop, describe, intent};
use crate::fleet::{self, MachineGuard};
use crate::maas::Status;
use crate::prelude::*;
use crate::resources::machines;

pub async fn delete(cx: &Context, prior: &Instance) -> Result<()> {
    if let Some(agent_name) = prior.agent_name.known() {
        intent::forget(cx, agent_name);
    }
    // Taking the lock may close an edit window, which is not for a machine that is somebody else's.
    let Some(mut holding) = Holding::of(cx, prior, false).await? else { return Ok(()) };
    if holding.standing == Standing::Taken {
        holding.remark().into_iter().for_each(|remark| cx.warn(remark));
        return Ok(());
    }
    give_back(cx, cx, &mut holding, prior.release_params.as_ref()).await
}

/// Releases the machine if it is provably the instance's, and puts back what the instance changed.
/// `fleet` gives the time limit, and `cx` takes the warnings.
pub async fn give_back(
    cx: &Context,
    fleet: &Fleet,
    holding: &mut Holding,
    params: Option<&ReleaseParams>,
) -> Result<()> {
    let guard = fleet.lock(&holding.machine.system_id).await?;
    if !holding.refresh(fleet).await? {
        return Ok(());
    }
    let (machine, name) = (holding.machine.clone(), describe(&holding.machine));
    let has_failed = matches!(machine.status, Status::FailedReleasing | Status::FailedDiskErasing);
    let releases = match holding.standing {
        Standing::Ours => true,
        Standing::Released => has_failed && holding.has_agent,
        Standing::Unproven | Standing::Taken => {
            let detail = format!(
                "The status of {name} is {}, and MAAS does not show that this instance deployed \
                 it. If it is yours, release it in MAAS.",
                machine.status
            );
            cx.warn(Diagnostic::warning("The machine was not released", detail));
            if holding.standing == Standing::Taken || machine.status != Status::Broken {
                return Ok(());
            }
            false
        }
    };
    if releases {
        check_releasable(&machine)?;
    }
    // The name goes first, since anybody may take the machine once it is Ready.
    lenient(cx, &name, unlabel(fleet, &guard, holding).await)?;
    let standing = holding.standing;
    if releases
        && holding.originals.is_labelled()
        && (!holding.refresh(fleet).await? || holding.standing != standing)
    {
        let detail = format!("Somebody changed {name} just now. It was not released. Apply again.");
        return Err(Diagnostic::error("The machine changed hands", detail));
    }
    let mut now = machine;
    if releases {
        let request = api::ReleaseParams {
            agent_name: holding.agent_name.clone().filter(|_| holding.has_agent),
            ..params.map(ReleaseParams::request).unwrap_or_default()
        };
        cx.progress(format!("releasing {name}"));
        let Some(released) = release(fleet, &guard, &now, &request).await? else { return Ok(()) };
        now = released;
        if matches!(now.status, Status::FailedReleasing | Status::FailedDiskErasing) {
            let events = machines::last_events(fleet, &now).await;
            let detail = format!("The status of {name} is {}.", now.status);
            return Err(Diagnostic::error("The release failed", detail).note(events));
        }
    } else if RELEASING.contains(&now.status) {
        let Some(released) = wait(fleet, &guard).await? else { return Ok(()) };
        now = released;
    } else if has_failed {
        let detail = format!("The status of {name} is {}. Release it again in MAAS.", now.status);
        cx.warn(Diagnostic::warning("The release did not finish", detail));
    }
    lenient(cx, &name, unwire(fleet, &guard, holding, &now).await)
}

fn check_releasable(machine: &api::Machine) -> Result<()> {
    use Status::*;
    machines::require_unlocked(machine)?;
    match machine.status {
        Allocated | Deploying | Deployed | FailedDeployment | Broken | FailedReleasing
        | FailedDiskErasing => Ok(()),
        status => {
            let detail = format!(
                "The status of {} is {status}. Nothing was changed. Bring it back to Deployed in \
                 MAAS, and apply again.",
                describe(machine)
            );
            Err(Diagnostic::error("The machine cannot be released now", detail))
        }
    }
}

/// What MAAS refuses to take back must not keep the instance in the state for ever.
fn lenient(cx: &Context, name: &str, outcome: Result<(), Stop>) -> Result<()> {
    match outcome {
        Err(Stop::Failed(why)) => {
            let detail = format!("{name} keeps some of what this instance gave it. {why}");
            cx.warn(Diagnostic::warning("Not everything was put back", detail));
            Ok(())
        }
        outcome => Ok(outcome?),
    }
}

/// `None` if the machine is gone, as a composed VM then is, or is hidden by its next owner.
async fn release(
    fleet: &Fleet,
    guard: &MachineGuard,
    machine: &api::Machine,
    request: &api::ReleaseParams,
) -> fleet::Result<Option<std::sync::Arc<api::Machine>>> {
    // A DNS name follows an AUTO link, and would lead to the machine's next user.
    let links = machine.interface_set.iter().flat_map(|nic| &nic.links);
    let freed = links.filter(|link| link.mode == "auto").filter_map(|link| link.ip_address.clone());
    let mut freed: Vec<String> = freed.collect();
    if !freed.is_empty() && !fleet.is_admin().await? {
        freed.clear();
    }
    let _claim = fleet.claim_addresses(&freed, None).await?;
    let detached = fleet.detach(&freed, &[]).await?;
    let released = async {
        guard.writer().release(request).await?;
        wait(fleet, guard).await
    };
    let released =
        released.await.or_else(|error| if error.is_gone() { Ok(None) } else { Err(error) });
    detached.restore(released).await
}

async fn wait(
    fleet: &Fleet,
    guard: &MachineGuard,
) -> fleet::Result<Option<std::sync::Arc<api::Machine>>> {
    match fleet.wait_while(guard.system_id(), &RELEASING).await {
        Err(error) if error.is_gone() || error.maas().is_some_and(api::Error::is_forbidden) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

pub async fn untag(fleet: &Fleet, machine: &api::Machine, tag: &String) -> fleet::Result<()> {
    if machine.tag_names.contains(tag) {
        machines::tags::remove(fleet, &machine.system_id, tag).await?;
    }
    Ok(())
}

async fn unlabel(fleet: &Fleet, guard: &MachineGuard, holding: &Holding) -> Result<(), Stop> {
    let Holding { machine, originals, .. } = holding;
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

async fn unwire(
    fleet: &Fleet,
    guard: &MachineGuard,
    holding: &Holding,
    machine: &api::Machine,
) -> Result<(), Stop> {
    let originals = &holding.originals;
    let mut changes = Vec::new();
    for nic in &machine.interface_set {
        let Some((_, swap)) = originals.interfaces.iter().find(|(id, _)| *id == nic.id) else {
            continue;
        };
        let now = Wiring::of(machine, nic);
        if now != swap.found && now.is_between(&swap.found, &swap.given) {
            changes.push((nic, &swap.found));
        }
    }
    if changes.is_empty() {
        return Ok(());
    }
    let is_idle = match machine.status {
        Status::Ready | Status::New | Status::Broken => true,
        Status::Allocated => guard.is_awaited().await?,
        _ => false,
    };
    if !is_idle {
        let detail = format!("Its status is {} by now.", machine.status);
        return Err(Diagnostic::error("Its links cannot be changed", detail).into());
    }
    for (nic, found) in changes {
        found.apply(fleet, guard, machine, nic).await?;
    }
    let links = machine.interface_set.iter().flat_map(|nic| &nic.links);
    for link in links.filter(|link| !machine.gateway_links().contains(&link.id)) {
        if let Some(nic) = originals.gateways.get(&link.id) {
            guard.interface_writer().interfaces().set_default_gateway(*nic, link.id).await?;
        }
    }
    Ok(())
}
