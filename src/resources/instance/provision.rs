//! Creates and updates an instance, and decides what becomes of the machine if a create fails.

use fleet::allocations::{self, AllocatedMachine, Miss, Ownership};
use fleet::deployments::evidence;

use super::steps::{Provisioning, give_up_tags, wanted_domain};
use super::stop::Stop;
use super::{
    Instance, allocation, erase, failure, held, network, prepare, record, renaming, succession,
    wiring,
};
use crate::prelude::*;
use crate::shared::machines::{self, label};

pub async fn create(cx: &Context, want: &Instance) -> Result<AllocatedMachine> {
    let mut standing = Some("No machine was allocated.".to_owned());
    let outcome = Box::pin(build(cx, want, &mut standing)).await;
    outcome.map_err(|error| match standing.filter(|_| cx.is_cancelled()) {
        Some(standing) => error.note(format!("{standing} The next apply goes on from there.")),
        None => error,
    })
}

/// Until the allocation, `standing` says how an interruption would leave the machine.
async fn build(
    cx: &Context,
    want: &Instance,
    standing: &mut Option<String>,
) -> Result<AllocatedMachine> {
    let inherited = succession::inherit(cx);
    if inherited.is_some() {
        Box::pin(network::await_site(cx, want)).await?;
    }
    wiring::subnets(cx, &want.network_interfaces).await.at(Instance::NETWORK_INTERFACES)?;
    wanted_domain(cx, want).await?;
    Box::pin(prepare::commission(cx, want, standing)).await?;
    let params = want.allocate_params.as_ref();
    let explain = |error| allocation::explain(error, params);
    let mut pending = cx.allocations().begin(record::request(want)).await.map_err(explain)?;
    if let Some(mut left) = pending.half_released(cx).await? {
        let request = erase::request(cx, want.release_params.as_ref());
        Box::pin(failure::let_go(cx, cx, &mut left, request, pending.sets_aside())).await?;
    }
    if let Err(error) = prepare::lay_out(cx, want, standing).await {
        // If MAAS cannot be told either, a later apply removes the record.
        pending.withdraw().await.ok();
        return Err(error);
    }
    let in_flight = cx.allocations().announce(&pending.agent_name);
    let mut constraints = params.map(|params| params.request()).unwrap_or_default();
    if let Some(kept) = inherited.as_ref().filter(|_| renaming::names_itself(want)) {
        // The release has taken from the machine the name that it is asked for by.
        (constraints.hostname, constraints.system_id) = (None, Some(kept.system_id.clone()));
    }
    pending.inherited = inherited;
    let may_compose = params.is_some_and(|params| params.allow_compose);
    let acquired =
        pending.acquire(cx, constraints.clone(), may_compose, &|step| cx.progress(step)).await;
    if !matches!(acquired, Err(Miss::Certain(_))) {
        *standing = None;
    }
    let (mut allocated, is_taken_over) = match acquired {
        Ok(acquired) => acquired,
        Err(Miss::Certain(error)) => {
            pending.finish().await?;
            return Err(explain(error).at(Instance::ALLOCATE_PARAMS));
        }
        Err(Miss::Unclear(error)) => {
            return Err(Diagnostic::from(error).note("The next apply takes over such a machine."));
        }
    };

    allocated.tags_to_add = want.tags_to_add.as_ref().map(|tags| tags.to_vec());
    Instance::checkpoint(cx, &allocated);
    let mut work = Provisioning { cx, want, allocated, pending: Some(pending), job: None };
    let outcome = async {
        work.save().await?;
        // A destroy in this run may have taken a tag off since the allocation.
        let is_outdated = cx.need(want.things_on(&work.allocated.machine.system_id)).await?;
        network::need(cx, want, &work.allocated).await.map_err(Stop::by_cause)?;
        let guard = machines::guard(cx, &work.allocated.machine.system_id).await?;
        // A release in this process may have put links back since the allocation.
        if is_outdated || !want.network_interfaces.is_empty() {
            work.allocated.advance(guard.machine().await?);
        }
        drop(in_flight);
        if !is_taken_over && allocations::is_another(&constraints, &work.allocated.machine) {
            let detail = format!("It allocated {}.", label(&work.allocated.machine));
            return Err(Diagnostic::error("MAAS handed out another machine", detail).into());
        }
        work.deploy(&guard).await
    };
    let outcome = outcome.await;
    work.conclude(outcome, is_taken_over).await
}

pub async fn update(cx: &Context, change: &Change<Instance>) -> Result<AllocatedMachine> {
    let (prior, want) = (&change.prior, &change.want);
    let id = prior.id.get()?;
    give_up_tags(cx, change).await?;
    let guard = machines::guard(cx, &id).await?;
    let allocated = held::read(cx, prior, true).await?;
    let is_held = |it: &AllocatedMachine| match it.ownership {
        Ownership::Ours => true,
        // Its name and tags may still change, but nothing is deployed or waited for.
        Ownership::Unproven => {
            let was_deployed = prior.status.known().is_some_and(|status| status != "Allocated");
            (it.machine.owner.is_none() || it.machine.owner == it.owner)
                && (!change.is_resumed() || (was_deployed && it.status == api::Status::Deployed))
        }
        Ownership::Released | Ownership::Taken => false,
    };
    let is_secure = record::secure(cx, prior).await?;
    let Some(allocated) = allocated.filter(|it| is_secure && is_held(it)) else {
        let detail = "It was released or has changed hands. Nothing was changed. Plan again.";
        return Err(Diagnostic::error("The machine is no longer this instance's", detail));
    };
    let mut work = Provisioning { cx, want, allocated, pending: None, job: None };
    if let Some(tags) = &want.tags_to_add {
        work.allocated.tags_to_add = Some(tags.to_vec());
    }
    if change.is_resumed() {
        work.deploy(&guard).await?;
        require_as_configured(want, &work.allocated.machine)?;
    } else {
        work.rename_and_tag(&guard).await?;
    }
    drop(guard);
    if change.has(Instance::NETWORK) || change.is_resumed() {
        Box::pin(network::edit(cx, change, &mut work.allocated)).await.at(Instance::NETWORK)?;
    }
    Ok(work.allocated)
}

/// Between two runs anybody with the key can deploy an Allocated machine, even by powering it on.
fn require_as_configured(want: &Instance, machine: &api::Machine) -> Result<()> {
    let request = want.deploy_params.as_ref().map(|params| params.demanded()).unwrap_or_default();
    let differences = evidence::differences(&request, machine).join("; ");
    if differences.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "For {}, the configuration asks for {differences}. To deploy it again, apply with \
         `-replace`.",
        label(machine)
    );
    Err(Diagnostic::error("The machine was deployed otherwise", detail).at(Instance::DEPLOY_PARAMS))
}

impl Provisioning<'_> {
    /// Ends a create: with the machine, with work left for the next apply, or with nothing.
    async fn conclude(
        mut self,
        outcome: Result<(), Stop>,
        is_taken_over: bool,
    ) -> Result<AllocatedMachine> {
        let (cx, name) = (self.cx, label(&self.allocated.machine));
        let Some(mut pending) = self.pending.take() else { return Ok(self.allocated) };
        let is_running =
            matches!(self.allocated.status, api::Status::Deploying | api::Status::Deployed);
        let (outcome, holds_machine) = match outcome {
            Ok(()) => (Ok(()), true),
            // An error would taint the instance, and the next apply would release a healthy machine.
            Err(stop) if cx.is_cancelled() => {
                cx.set_pending(format!("{name} is not Deployed yet. {}", Diagnostic::from(stop)));
                (Ok(()), true)
            }
            Err(stop) if is_taken_over && (is_running || matches!(stop, Stop::Interrupted(_))) => {
                cx.drop_checkpoint();
                return Err(Diagnostic::from(stop).note(format!(
                    "A killed run allocated {name}. It is not in the state yet, and the next apply \
                     goes on with it."
                )));
            }
            Err(Stop::Interrupted(error)) => {
                (Err(error.note(format!("{name} is not Deployed yet.")).passing(true)), true)
            }
            Err(Stop::Failed(error)) => {
                let (note, holds_machine) = Box::pin(self.abandon(&mut pending)).await;
                if !holds_machine {
                    cx.drop_checkpoint();
                }
                (Err(error.note(note).passing(false)), holds_machine)
            }
        };
        let closed = if holds_machine {
            record::hand_to_state(cx, pending).await
        } else {
            pending.finish().await
        };
        if let Err(error) = closed {
            cx.drop_checkpoint();
            return Err(if holds_machine {
                error.into()
            } else {
                outcome.err().unwrap_or(error.into())
            });
        }
        outcome.map(|()| self.allocated)
    }
}
