//! Takes a machine from Ready to Deployed. Each step can be repeated, so a later run can resume.

use std::sync::Arc;
use std::time::Duration;

use super::allocated::AllocatedMachine;
use super::allocation::{self, Miss};
use super::intent::Intent;
use super::originals::{Originals, Swap};
use super::ownership::Ownership;
use super::wiring::{self, Wiring};
use super::{Instance, Stop, describe, erase, evidence, release, restore};
use crate::prelude::*;
use crate::shared::machines;
use crate::shared::tags::untagged;
use fleet::MachineGuard;

/// The least time that a failed create gets to give its machine back.
const UNDO_TIME: Duration = Duration::from_secs(5 * 60);

struct Work<'a> {
    cx: &'a Context,
    want: &'a Instance,
    holding: AllocatedMachine,
    intent: Option<Intent>,
}

pub async fn create(cx: &Context, want: &Instance) -> Result<AllocatedMachine> {
    wiring::subnets(cx, &want.network_interfaces).await.at(Instance::NETWORK_INTERFACES)?;
    wanted_domain(cx, want).await?;
    let mut intent = Intent::begin(cx, want).await?;
    if let Some(mut left) = intent.half_released(cx).await? {
        let request = erase::request(cx, want.release_params.as_ref());
        release::give_back(cx, cx, &mut left, request).await?;
    }
    let arrival = cx.allocations().announce(&intent.agent_name);
    let (machine, is_taken_over) = match acquire(cx, want, &mut intent).await {
        Ok(acquired) => acquired,
        Err(Miss::Certain(error)) => {
            intent.finish().await?;
            return Err(error.at(Instance::ALLOCATE_PARAMS));
        }
        Err(Miss::Unclear(error)) => {
            return Err(error.note("The next apply takes over such a machine."));
        }
    };
    let mut holding = AllocatedMachine::new(machine, Some(intent.agent_name.clone()));
    if is_taken_over {
        holding.originals = intent.originals.clone();
    }
    holding.tags_to_add = want.tags_to_add.as_ref().map(|tags| tags.to_vec());
    Instance::checkpoint(cx, &holding);
    let mut work = Work { cx, want, holding, intent: Some(intent) };
    let outcome = async {
        work.save().await?;
        // A destroy in this run may have taken a tag off since the allocation.
        let is_outdated = cx.need(want.things_on(&work.holding.machine.system_id)).await?;
        let guard = machines::guard(cx, &work.holding.machine.system_id).await?;
        // A release in this process may have put links back since the allocation.
        if is_outdated || !want.network_interfaces.is_empty() {
            work.holding.advance(guard.machine().await?);
        }
        drop(arrival);
        if !is_taken_over
            && allocation::is_another(want.allocate_params.as_ref(), &work.holding.machine)
        {
            let detail = format!("It allocated {}.", describe(&work.holding.machine));
            return Err(Diagnostic::error("MAAS handed out another machine", detail).into());
        }
        work.bring_up(&guard).await
    };
    let outcome = outcome.await;
    work.conclude(outcome, is_taken_over).await
}

/// The machine, and whether it is one that a killed run had allocated.
async fn acquire(
    cx: &Context,
    want: &Instance,
    intent: &mut Intent,
) -> Result<(Arc<api::Machine>, bool), Miss> {
    let unclear = |error: fleet::Error| Miss::Unclear(error.into());
    if intent.is_resumed {
        let held = cx.maas().machines().held_by(&intent.agent_name, None).await;
        if let Some(machine) = held.map_err(|error| Miss::Unclear(error.into()))?.pop() {
            cx.progress(format!("taking over {} from a killed run", describe(&machine)));
            if machine.status == api::Status::Allocated {
                intent.start_over(cx, intent.originals.clone()).await.map_err(unclear)?;
            }
            return Ok((cx.machines().remember(machine), true));
        }
        intent.start_over(cx, Originals::default()).await.map_err(unclear)?;
    }
    let allocated = allocation::allocate(cx, want.allocate_params.as_ref(), &intent.agent_name);
    Ok((allocated.await?, false))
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
    let holding = AllocatedMachine::of(cx, prior, true).await?;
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
    let is_secure = super::leftovers::secure(cx, prior).await?;
    let Some(holding) = holding.filter(|it| is_secure && is_held(it)) else {
        let detail = "It was released or has changed hands. Nothing was changed. Plan again.";
        return Err(Diagnostic::error("The machine is no longer this instance's", detail));
    };
    let mut work = Work { cx, want, holding, intent: None };
    if let Some(tags) = &want.tags_to_add {
        work.holding.tags_to_add = Some(tags.to_vec());
    }
    if change.is_resumed() {
        work.bring_up(&guard).await?;
        require_as_configured(want, &work.holding.machine)?;
    } else {
        work.label(&guard).await?;
    }
    Ok(work.holding)
}

/// Between two runs anybody with the key can deploy an Allocated machine, even by powering it on.
fn require_as_configured(want: &Instance, machine: &api::Machine) -> Result<()> {
    let request = want.deploy_params.as_ref().map(|params| params.request()).unwrap_or_default();
    let differences = evidence::against_deployment(&request, machine).join("; ");
    if differences.is_empty() {
        return Ok(());
    }
    let detail = format!(
        "For {}, the configuration asks for {differences}. To deploy it again, apply with \
         `-replace`.",
        describe(machine)
    );
    Err(Diagnostic::error("The machine was deployed otherwise", detail).at(Instance::DEPLOY_PARAMS))
}

async fn wanted_domain(cx: &Context, want: &Instance) -> Result<Option<DomainId>> {
    let Some(domain) = &want.domain else { return Ok(None) };
    Ok(Some(to::Domain::get(cx, &domain.key()).await.at(Instance::DOMAIN)?.id))
}

impl Work<'_> {
    async fn bring_up(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let had_agent = self.holding.has_agent;
        self.label(guard).await?;
        if self.holding.status == api::Status::Allocated {
            self.wire(guard).await.map_err(|stop| stop.at(Instance::NETWORK_INTERFACES))?;
            self.cx.progress(format!("deploying {}", describe(&self.holding.machine)));
            let params = self.want.deploy_params.as_ref().map(|params| params.request());
            let started = guard.writer().deploy(&params.unwrap_or_default()).await;
            self.advance(Arc::new(started.map_err(|error| match error.fields()[..] {
                [] | ["network" | "storage"] => Stop::from(error),
                _ => Stop::from(error).at(Instance::DEPLOY_PARAMS),
            })?));
            self.holding.note_deployment(self.cx).await?;
        }
        if self.holding.status == api::Status::Deploying {
            let ended =
                self.cx.poller().wait_while(guard.system_id(), &[api::Status::Deploying]).await?;
            let deployment = ended.current_installation_result_id;
            let is_same = deployment.is_some() && deployment == self.holding.deployment;
            if is_same && ended.status == api::Status::Deployed {
                self.advance(ended);
            } else if !self.holding.refresh(self.cx).await? {
                self.holding.ownership = Ownership::Taken;
            }
        }
        Instance::checkpoint(self.cx, &self.holding);
        let AllocatedMachine { status, ownership, has_agent, .. } = self.holding;
        let is_up = match status {
            api::Status::Allocated | api::Status::FailedDeployment => false,
            _ if had_agent => has_agent && ownership == Ownership::Ours,
            // Marking a machine fixed forgets the installation that would prove it ours.
            api::Status::Deployed => matches!(ownership, Ownership::Ours | Ownership::Unproven),
            _ => false,
        };
        if !is_up {
            return Err(self.failure().await.into());
        }
        Ok(())
    }

    /// Gives the machine its name and tags.
    async fn label(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let machine = self.holding.machine.clone();
        let hostname = self.want.hostname.as_ref().map(|name| name.to_string());
        let hostname = hostname.filter(|name| !name.eq_ignore_ascii_case(&machine.hostname));
        let domain = wanted_domain(self.cx, self.want).await?.filter(|id| *id != machine.domain.id);
        if hostname.is_some() || domain.is_some() {
            let before = self.holding.originals.clone();
            if let Some(hostname) = &hostname {
                Swap::record(&mut self.holding.originals.hostname, &machine.hostname, hostname);
            }
            if let Some(domain) = &domain {
                Swap::record(&mut self.holding.originals.domain, &machine.domain.id, domain);
            }
            self.save().await?;
            let domain = domain.map(|id| id.to_string());
            let params = api::MachineParams { hostname, domain, ..Default::default() };
            match guard.update(&params).await.map_err(Stop::from) {
                Ok(renamed) => self.advance(renamed),
                Err(refusal @ Stop::Failed(_)) => {
                    self.holding.originals = before;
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
        let none = self.intent.as_ref().map(|_| Set(Vec::new()));
        let Some(wanted) = self.want.tags_to_add.as_ref().or(none.as_ref()) else { return Ok(()) };
        let mut machine = api::Machine::clone(&self.holding.machine);
        for tag in self.holding.originals.added_tags.clone() {
            if !wanted.contains(&tag) {
                restore::untag(self.cx, &machine, &tag).await?;
                machine.tag_names.retain(|own| *own != tag);
                self.holding.originals.added_tags.remove(&tag);
                untagged(self.cx, &tag, std::slice::from_ref(&machine.system_id)).await?;
            }
        }
        for tag in wanted
            .iter()
            .filter(|tag| !machine.tag_names.contains(tag))
            .cloned()
            .collect::<Vec<_>>()
        {
            self.holding.originals.added_tags.insert(tag.clone());
            self.save().await?;
            // The answer saves reading the machine again.
            if self.cx.tags().add(guard.system_id(), &tag, "").await? {
                machine.tag_names.push(tag);
            }
        }
        self.holding.machine = Arc::new(machine);
        self.save().await
    }

    async fn wire(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let machine = self.holding.machine.clone();
        let mut wanted = wiring::wanted(self.cx, &self.want.network_interfaces, &machine).await?;
        let gateways = machine.gateway_links();
        let (originals, mut changes) = (&mut self.holding.originals, Vec::new());
        for nic in &machine.interface_set {
            let found = Wiring::of(&machine, nic);
            if let Some(given) = wanted.remove(&nic.id).filter(|given| *given != found) {
                if originals.interfaces.iter().all(|(id, _)| *id != nic.id) {
                    originals.interfaces.push((nic.id, Swap { found, given: given.clone() }));
                }
                changes.push((nic, given));
            } else if self.want.network_interfaces.iter().any(|block| block.default_gateway) {
                let chosen = nic.links.iter().filter(|link| gateways.contains(&link.id));
                originals.gateways.extend(chosen.map(|link| (link.id, nic.id)));
            }
        }
        self.save().await?;
        wiring::apply(guard, &machine, &changes).await
    }

    fn advance(&mut self, machine: Arc<api::Machine>) {
        self.holding.advance(machine);
        Instance::checkpoint(self.cx, &self.holding);
    }

    /// Records the originals, before the write that replaces them.
    async fn save(&mut self) -> Result<(), Stop> {
        self.holding.originals.enter(self.cx, &self.holding.machine.system_id)?;
        Instance::checkpoint(self.cx, &self.holding);
        let Some(intent) = &mut self.intent else { return Ok(()) };
        Ok(intent.save(self.cx, &self.holding.originals).await?)
    }

    async fn failure(&self) -> Diagnostic {
        let machine = &self.holding.machine;
        let mut detail = format!("The status of {} is {}.", describe(machine), machine.status);
        if self.holding.agent_name.is_some() && !self.holding.has_agent {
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
        let (cx, name) = (self.cx, describe(&self.holding.machine));
        let Some(mut intent) = self.intent.take() else { return Ok(self.holding) };
        let is_running =
            matches!(self.holding.status, api::Status::Deploying | api::Status::Deployed);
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
            Err(Stop::Failed(error)) => match self.give_back(&mut intent).await {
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
        let closed =
            if holds_machine { intent.hand_to_state(cx).await } else { intent.finish().await };
        if let Err(error) = closed {
            cx.drop_checkpoint();
            return Err(if holds_machine {
                error.into()
            } else {
                outcome.err().unwrap_or(error.into())
            });
        }
        outcome.map(|()| self.holding)
    }

    async fn give_back(&mut self, intent: &mut Intent) -> Result<()> {
        // Nothing has reached the disks unless the deployment began.
        let request = match self.holding.status {
            api::Status::Allocated => api::ReleaseParams::default(),
            _ => erase::request(self.cx, self.want.release_params.as_ref()),
        };
        let fleet = self.cx.at_least(UNDO_TIME);
        intent.leave(&fleet, &self.holding.machine.system_id).await?;
        release::give_back(self.cx, &fleet, &mut self.holding, request).await
    }
}
