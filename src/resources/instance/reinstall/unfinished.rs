//! Finds a reinstall that the state does not know to have ended.

use fleet::allocations::{AllocatedMachine, Ownership};
use fleet::reinstalls::{Job, Reinstall, Standing, agent_name_for};

use super::super::{Instance, network};
use super::shown::Spared;
use super::{group, late_constraints};
use crate::prelude::*;
use crate::shared::machines::{label, originals};

/// In private state: the last call found or left such a reinstall.
const UNFINISHED: &str = "reinstalling";
/// In private state: the id of the last reinstall whose result is in the state.
const LAST: &str = "reinstalled";

pub fn is_unfinished(cx: &Context) -> bool {
    cx.recall(UNFINISHED) == Some(true)
}

pub fn note_unfinished(cx: &Context) {
    cx.remember(UNFINISHED, true);
    group::note_files(cx);
}

pub fn note_finished(cx: &Context, id: &str) {
    cx.remember(UNFINISHED, ());
    cx.remember(LAST, id);
    group::note_files(cx);
}

pub fn agent_name(prior: &Instance) -> Result<String> {
    Ok(agent_name_for(&prior.id.get()?, prior.agent_name.known(), prior.deployment_id.get().ok()))
}

/// Whether the machine may have been installed anew since the state was written.
fn may_have_receipt(cx: &Context, prior: &Instance, held: &AllocatedMachine) -> bool {
    let now = held.machine.current_installation_result_id;
    let differs = now != prior.deployment_id.get().ok();
    // A deployment to memory has no id, and an edit window forgets the id.
    let is_unclear = held.machine.is_ephemeral() || differs;
    is_unfinished(cx)
        || differs && now.is_some()
        || is_unclear && (prior.reinstall.is_some() || held.ownership != Ownership::Ours)
}

/// The instance's reinstall that has changed the machine, be it the `record` or a finished one. If
/// there is one, `held` and the ledger become as that has left them.
pub async fn catch_up(
    cx: &Context,
    prior: &Instance,
    held: &mut AllocatedMachine,
    record: Option<Reinstall>,
) -> Result<Option<Reinstall>> {
    let own = agent_name(prior)?;
    let mut found = None;
    if let Some(work) = record.filter(|it| it.agent_name == own)
        && let Standing::Changed(now) = work.standing(cx).await?
    {
        found = Some((work, now));
    } else if may_have_receipt(cx, prior, held)
        && let Some(work) = cx.reinstalls().receipt(&held.machine.system_id).await?
        && work.agent_name == own
        && cx.recall::<String>(LAST).as_ref() != Some(&work.id)
        && let Standing::Changed(now) = work.standing(cx).await?
        && now.has_agent
    {
        found = Some((work, now));
    }
    let Some((work, now)) = found else { return Ok(None) };
    *held = AllocatedMachine { tags_to_add: held.tags_to_add.take(), ..*now };
    originals::enter(cx, &held.originals, &work.system_id)?;
    network::remember_keys(cx, held);
    note_unfinished(cx);
    Ok(Some(work))
}

/// Says whether a reinstall is unfinished. The instance then keeps its machine in any status.
pub async fn refresh(cx: &Context, prior: &Instance, held: &mut AllocatedMachine) -> Result<bool> {
    let record = cx.reinstalls().unfinished(&held.machine.system_id).await?;
    let work = catch_up(cx, prior, held, record).await?;
    Spared::note(cx, held, work.as_ref());
    late_constraints::forget(cx, &held.machine.system_id);
    if let Some(work) = work {
        cx.interfaces().note_held(&work.system_id, held.originals.network.clone());
        if held.is_to_stay_broken() {
            cx.warn(on_hold(held).unless_destroyed());
        } else {
            cx.set_pending(match work.is_done() {
                true => "The machine was reinstalled by a run whose result is not in the state.",
                false => "The reinstall of the machine is not finished.",
            });
        }
        *held = work.with_addresses(held);
        return Ok(true);
    }
    cx.remember(UNFINISHED, ());
    match held.ownership {
        Ownership::Taken => group::forget(cx, prior).await?,
        Ownership::Ours => group::check(cx, prior, held).await?,
        Ownership::Released | Ownership::Unproven => {}
    }
    Ok(false)
}

fn on_hold(held: &AllocatedMachine) -> Diagnostic {
    let detail = format!(
        "An action has marked {} broken during its reinstall, which goes on after maas_mark_fixed.",
        label(&held.machine)
    );
    Diagnostic::warning("The machine is not running", detail)
}

/// For a destroy. Takes over an unfinished reinstall, whose record must go after the release.
pub async fn call_off(
    cx: &Context,
    prior: &Instance,
    held: &mut AllocatedMachine,
) -> Result<Option<Job>> {
    let (id, own) = (held.machine.system_id.clone(), agent_name(prior)?);
    let mut job = None;
    if cx.reinstalls().unfinished(&id).await?.is_some_and(|it| it.agent_name == own) {
        job = cx.reinstalls().take_turn(&id, None).await?.1;
    }
    catch_up(cx, prior, held, job.as_deref().cloned()).await?;
    if let Some(job) = &mut job {
        job.call_off(cx).await?;
    }
    Ok(job)
}
