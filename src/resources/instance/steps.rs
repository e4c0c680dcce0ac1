//! Names, tags, links and deploys an allocated machine, and keeps the ledger and the state right
//! before each write. Each step can be repeated, so a later run can resume.

use std::sync::Arc;

use fleet::allocations::{self, AllocatedMachine, PendingAllocation, Swap};
use fleet::reinstalls::Job;
use fleet::{MachineGuard, deployments};

use super::stop::Stop;
use super::{Instance, held, network, reinstall, storage, wiring};
use crate::prelude::*;
use crate::shared::machines::{label, originals, release};
use crate::shared::tags::untagged;

pub struct Provisioning<'a> {
    pub cx: &'a Context,
    pub want: &'a Instance,
    pub allocated: AllocatedMachine,
    /// `None` in an update.
    pub pending: Option<PendingAllocation>,
    /// The reinstall that an update is part of.
    pub job: Option<&'a mut Job>,
}

pub async fn wanted_domain(cx: &Context, want: &Instance) -> Result<Option<DomainId>> {
    let Some(domain) = &want.domain else { return Ok(None) };
    Ok(Some(to::Domain::get(cx, &domain.key()).await.at(Instance::DOMAIN)?.id))
}

/// A tag that another resource wants leaves the ledger here, and so stays on the machine.
pub async fn give_up_tags(
    cx: &Context,
    Change { prior, want, .. }: &Change<Instance>,
) -> Result<()> {
    let (Some(wanted), id) = (&want.tags_to_add, prior.id.get()?) else { return Ok(()) };
    let held = prior.tags_to_add.iter().flat_map(|tags| tags.iter());
    let dropped = held.filter(|tag| !wanted.contains(tag));
    cx.give_up(Vec::from_iter(dropped.map(|tag| things::machine_tag(tag, &id)))).await?;
    Ok(())
}

impl Provisioning<'_> {
    pub async fn deploy(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let had_agent = self.allocated.has_agent;
        self.rename_and_tag(guard).await?;
        if self.allocated.status == api::Status::Allocated {
            let checked =
                storage::require_in_place(self.cx, self.want, &self.allocated.machine).await;
            checked.map_err(|error| Stop::by_cause(error).at(Instance::STORAGE))?;
            Box::pin(network::wire(self, guard))
                .await
                .map_err(|stop| stop.at(Instance::NETWORK))?;
            self.wire(guard).await.map_err(|stop| stop.at(Instance::NETWORK_INTERFACES))?;
        }
        reinstall::join_group(self.cx, self.want, &self.allocated).await.map_err(Stop::by_cause)?;
        if self.allocated.status == api::Status::Allocated {
            self.start(guard).await?;
        }
        self.wait(had_agent).await
    }

    /// Starts the deployment of a machine that is Allocated and wired.
    pub async fn start(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        self.cx.progress(format!("deploying {}", label(&self.allocated.machine)));
        let params =
            self.want.deploy_params.as_ref().map(|params| params.request()).unwrap_or_default();
        let started = self.cx.deployments().start(guard, &mut self.allocated, &params).await;
        started.map_err(|error| match error.fields()[..] {
            [] | ["network" | "storage"] => Stop::from(error),
            _ => Stop::from(error).at(Instance::DEPLOY_PARAMS),
        })?;
        Instance::checkpoint(self.cx, &self.allocated);
        Ok(held::remember_deployment(self.cx, &mut self.allocated).await?)
    }

    /// Waits for the deployment. `had_agent` says that the machine was held under its agent name.
    pub async fn wait(&mut self, had_agent: bool) -> Result<(), Stop> {
        self.cx.deployments().wait(&mut self.allocated).await?;
        Instance::checkpoint(self.cx, &self.allocated);
        if !deployments::has_succeeded(&self.allocated, had_agent) {
            return Err(self.failure().await.into());
        }
        Ok(())
    }

    /// Gives the machine its name and tags.
    pub async fn rename_and_tag(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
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

    pub async fn wire(&mut self, guard: &MachineGuard) -> Result<(), Stop> {
        let machine = self.allocated.machine.clone();
        let blocks = &self.want.network_interfaces;
        let wanted = wiring::wanted(self.cx, blocks, &machine).await?;
        let chooses_gateway = blocks.iter().any(|block| block.default_gateway);
        let changes = self.allocated.originals.record_wirings(&machine, wanted, chooses_gateway);
        self.save().await?;
        let outcome = allocations::apply_wirings(guard, &machine, &changes).await;
        outcome.map_err(|failure| Stop::by_cause(release::explain_wiring(failure)))
    }

    /// Records the originals, before the write that replaces them.
    pub async fn save(&mut self) -> Result<(), Stop> {
        originals::enter(self.cx, &self.allocated.originals, &self.allocated.machine.system_id)?;
        network::remember_keys(self.cx, &self.allocated);
        Instance::checkpoint(self.cx, &self.allocated);
        if let Some(job) = &mut self.job {
            job.save(self.cx, &self.allocated.originals).await?;
        }
        let Some(pending) = &mut self.pending else { return Ok(()) };
        Ok(pending.save(self.cx, &self.allocated.originals).await?)
    }

    async fn failure(&self) -> Diagnostic {
        let machine = &self.allocated.machine;
        let mut detail = format!("The status of {} is {}.", label(machine), machine.status);
        if self.allocated.agent_name.is_some() && !self.allocated.has_agent {
            detail += " Somebody released it, or marked it broken, during the deployment.";
        }
        let sent = self.want.deploy_params.as_ref().map(|it| it.request()).unwrap_or_default();
        Diagnostic::error("The deployment failed", detail)
            .note(Box::pin(self.cx.deployments().post_mortem(machine, &sent)).await)
    }
}
