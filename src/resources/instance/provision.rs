//! Takes a machine from Ready to Deployed. Each step can be repeated, so a later run can resume.

use std::sync::Arc;
use std::time::Duration;

use fleet::MachineGuard;
use fleet::allocations::{self, AllocatedMachine, Miss, Ownership, PendingAllocation, Swap};
use fleet::deployments::{self, evidence};

use super::stop::Stop;
use super::{Instance, allocation, erase, held, record, release, wiring};
use crate::prelude::*;
use crate::shared::machines::{self, label, originals};
use crate::shared::tags::untagged;

/// The least time that a failed create gets to give its machine back.
const UNDO_TIME: Duration = Duration::from_secs(5 * 60);

struct Provisioning<'a> {
    cx: &'a Context,
    want: &'a Instance,
    allocated: AllocatedMachine,
    pending: Option<PendingAllocation>,
}

pub async fn create(cx: &Context, want: &Instance) -> Result<AllocatedMachine> {
    wiring::subnets(cx, &want.network_interfaces).await.at(Instance::NETWORK_INTERFACES)?;
    wanted_domain(cx, want).await?;
    let params = want.allocate_params.as_ref();
    let explain = |error| allocation::explain(error, params);
    let mut pending = cx.allocations().begin(record::request(want)).await.map_err(explain)?;
    if let Some(mut left) = pending.half_released(cx).await? {
        let request = erase::request(cx, want.release_params.as_ref());
        release::give_back(cx, cx, &mut left, request).await?;
    }
    let in_flight = cx.allocations().announce(&pending.agent_name);
    let constraints = params.map(|params| params.request()).unwrap_or_default();
    let may_compose = params.is_some_and(|params| params.allow_compose);
    let acquired =
        pending.acquire(cx, constraints.clone(), may_compose, &|step| cx.progress(step)).await;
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
    let mut work = Provisioning { cx, want, allocated, pending: Some(pending) };
    let outcome = async {
        work.save().await?;
        // A destroy in this run may have taken a tag off since the allocation.
        let is_outdated = cx.need(want.things_on(&work.allocated.machine.system_id)).await?;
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
    if let Some(wanted) = &want.tags_to_add {
        // A tag that another resource wants leaves the ledger here, and so stays on the machine.
        let held = prior.tags_to_add.iter().flat_map(|tags| tags.iter());
        let dropped = held.filter(|tag| !wanted.contains(tag));
        cx.give_up(Vec::from_iter(dropped.map(|tag| things::machine_tag(tag, &id)))).await?;
    }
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
    let mut work = Provisioning { cx, want, allocated, pending: None };
    if let Some(tags) = &want.tags_to_add {
        work.allocated.tags_to_add = Some(tags.to_vec());
    }
    if change.is_resumed() {
        work.deploy(&guard).await?;
        require_as_configured(want, &work.allocated.machine)?;
    } else {
        work.rename_and_tag(&guard).await?;
    }
    Ok(work.allocated)
}

/// Between two runs anybody with the key can deploy an Allocated machine, even by powering it on.
fn require_as_configured(want: &Instance, machine: &api::Machine) -> Result<()> {
    let request = want.deploy_params.as_ref().map(|params| params.request()).unwrap_or_default();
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

async fn wanted_domain(cx: &Context, want: &Instance) -> Result<Option<DomainId>> {
    let Some(domain) = &want.domain else { return Ok(None) };
    Ok(Some(to::Domain::get(cx, &domain.key()).await.at(Instance::DOMAIN)?.id))
}

impl Provisioning<'_> {
    async fn deploy(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let had_agent = self.allocated.has_agent;
        self.rename_and_tag(guard).await?;
        if self.allocated.status == api::Status::Allocated {
            self.wire(guard).await.map_err(|stop| stop.at(Instance::NETWORK_INTERFACES))?;
            self.cx.progress(format!("deploying {}", label(&self.allocated.machine)));
            let params =
                self.want.deploy_params.as_ref().map(|params| params.request()).unwrap_or_default();
            let started = self.cx.deployments().start(guard, &mut self.allocated, &params).await;
            started.map_err(|error| match error.fields()[..] {
                [] | ["network" | "storage"] => Stop::from(error),
                _ => Stop::from(error).at(Instance::DEPLOY_PARAMS),
            })?;
            Instance::checkpoint(self.cx, &self.allocated);
            held::remember_deployment(self.cx, &mut self.allocated).await?;
        }
        self.cx.deployments().wait(&mut self.allocated).await?;
        Instance::checkpoint(self.cx, &self.allocated);
        if !deployments::has_succeeded(&self.allocated, had_agent) {
            return Err(self.failure().await.into());
        }
        Ok(())
    }

    /// Gives the machine its name and tags.
    async fn rename_and_tag(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let machine = self.allocated.machine.clone();
        let hostname = self.want.hostname.as_ref().map(|name| name.to_string());
        let hostname = hostname.filter(|name| !name.eq_ignore_ascii_case(&machine.hostname));
        let domain = wanted_domain(self.cx, self.want).await?.filter(|id| *id != machine.domain.id);
        if hostname.is_some() || domain.is_some() {
            let before = self.allocated.originals.clone();
            if let Some(hostname) = &hostname {
                Swap::record(&mut self.allocated.originals.hostname, &machine.hostname, hostname);
            }
            if let Some(domain) = &domain {
                Swap::record(&mut self.allocated.originals.domain, &machine.domain.id, domain);
            }
            self.save().await?;
            let domain = domain.map(|id| id.to_string());
            let params = api::MachineParams { hostname, domain, ..Default::default() };
            match guard.update(&params).await.map_err(Stop::from) {
                Ok(renamed) => {
                    self.allocated.advance(renamed);
                    Instance::checkpoint(self.cx, &self.allocated);
                }
                Err(refusal @ Stop::Failed(_)) => {
                    self.allocated.originals = before;
                    self.save().await?;
                    return Err(refusal);
                }
                Err(interruption) => return Err(interruption),
            }
        }
        self.tag(guard).await.map_err(|stop| stop.at(Instance::TAGS_TO_ADD))
    }

    async fn tag(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        // A create drops the tags that a killed run added for other arguments.
        let none = self.pending.as_ref().map(|_| Set(Vec::new()));
        let Some(wanted) = self.want.tags_to_add.as_ref().or(none.as_ref()) else { return Ok(()) };
        let mut machine = api::Machine::clone(&self.allocated.machine);
        for tag in self.allocated.originals.added_tags.clone() {
            if !wanted.contains(&tag) {
                if machine.tag_names.contains(&tag) {
                    self.cx.tags().remove(&machine.system_id, &tag).await?;
                }
                machine.tag_names.retain(|own| *own != tag);
                self.allocated.originals.added_tags.remove(&tag);
                untagged(self.cx, &tag, std::slice::from_ref(&machine.system_id)).await?;
            }
        }
        for tag in wanted
            .iter()
            .filter(|tag| !machine.tag_names.contains(tag))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.allocated.originals.added_tags.insert(tag.clone());
            self.save().await?;
            // The answer saves reading the machine again.
            if self.cx.tags().add(guard.system_id(), &tag, "").await? {
                machine.tag_names.push(tag);
            }
        }
        self.allocated.machine = Arc::new(machine);
        self.save().await
    }

    async fn wire(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let machine = self.allocated.machine.clone();
        let blocks = &self.want.network_interfaces;
        let wanted = wiring::wanted(self.cx, blocks, &machine).await?;
        let chooses_gateway = blocks.iter().any(|block| block.default_gateway);
        let changes = self.allocated.originals.record_wirings(&machine, wanted, chooses_gateway);
        self.save().await?;
        allocations::apply_wirings(guard, &machine, &changes).await.map_err(|failure| {
            match wiring::explain(failure) {
                error if error.is_passing => Stop::Interrupted(error),
                error => Stop::Failed(error),
            }
        })
    }

    /// Records the originals, before the write that replaces them.
    async fn save(&mut self) -> Result<(), Stop> {
        originals::enter(self.cx, &self.allocated.originals, &self.allocated.machine.system_id)?;
        Instance::checkpoint(self.cx, &self.allocated);
        let Some(pending) = &mut self.pending else { return Ok(()) };
        Ok(pending.save(self.cx, &self.allocated.originals).await?)
    }

    async fn failure(&self) -> Diagnostic {
        let machine = &self.allocated.machine;
        let mut detail = format!("The status of {} is {}.", label(machine), machine.status);
        if self.allocated.agent_name.is_some() && !self.allocated.has_agent {
            detail += " Somebody released it, or marked it broken, during the deployment.";
        }
        Diagnostic::error("The deployment failed", detail)
            .note(self.cx.machines().last_events(machine).await)
    }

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
            Err(Stop::Failed(error)) => match self.give_back(&mut pending).await {
                Ok(()) => {
                    cx.drop_checkpoint();
                    (Err(error.note("The instance no longer holds the machine.")), false)
                }
                Err(why) => {
                    let note = format!(
                        "The machine could not be given back, so it is in the state, and the next \
                         apply or destroy releases it. {why}"
                    );
                    (Err(error.note(note).passing(false)), true)
                }
            },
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

    async fn give_back(&mut self, pending: &mut PendingAllocation) -> Result<()> {
        // Nothing has reached the disks unless the deployment began.
        let request = match self.allocated.status {
            api::Status::Allocated => api::ReleaseParams::default(),
            _ => erase::request(self.cx, self.want.release_params.as_ref()),
        };
        let fleet = self.cx.at_least(UNDO_TIME);
        pending.note_leaving(&fleet, &self.allocated.machine.system_id).await?;
        release::give_back(self.cx, &fleet, &mut self.allocated, request).await
    }
}
