//! A machine as an instance holds it: what MAAS shows, and what only the state knows.

use std::sync::Arc;

use maas::{EventId, Machine, ResultSetId, Status, SystemId};

use super::ownership::{Evidence, ownership_of};
use super::{Allocations, Originals, Ownership};
use crate::operations::history::Intervention;
use crate::{Error, Fleet, Result, window_tag};

#[derive(Clone)]
pub struct AllocatedMachine {
    pub machine: Arc<Machine>,
    pub ownership: Ownership,
    /// The machine's status, or Deployed while another run has its edit window open.
    pub status: Status,
    pub owner: Option<String>,
    pub agent_name: Option<String>,
    /// Whether MAAS still holds the machine under `agent_name`.
    pub has_agent: bool,
    /// Whether the instance has begun a release that cleared the agent name and did not finish.
    pub is_leaving: bool,
    /// Set if an action has ended or suspended the deployment, which is then not replaced unasked.
    pub intervention: Option<Intervention>,
    pub deployment: Option<ResultSetId>,
    /// The event that began an imported ephemeral deployment, which has no other id.
    pub start_event: Option<EventId>,
    pub tags_to_add: Option<Vec<String>>,
    pub originals: Originals,
}

impl AllocatedMachine {
    /// A machine that has just been allocated, or, without an agent name, imported.
    pub fn new(machine: Arc<Machine>, agent_name: Option<String>) -> Self {
        Self {
            ownership: Ownership::Ours,
            status: machine.status,
            owner: machine.owner.clone(),
            has_agent: agent_name.is_some(),
            agent_name,
            is_leaving: false,
            intervention: None,
            deployment: machine.current_installation_result_id,
            start_event: None,
            tags_to_add: None,
            originals: Originals::default(),
            machine,
        }
    }

    /// Reads the machine again, and gives false if it is gone or hidden.
    pub async fn refresh(&mut self, fleet: &Fleet) -> Result<bool> {
        let names = (self.agent_name.as_deref(), self.owner.as_deref());
        let Some(now) = fleet.allocations().look(&self.machine.system_id, names, true).await?
        else {
            return Ok(false);
        };
        self.reassess(fleet, now).await?;
        Ok(true)
    }

    /// Sets `start_event` to the deployment that runs now, if nothing else would tell it from a later one.
    pub async fn note_deployment(&mut self, fleet: &Fleet) -> Result<()> {
        if self.agent_name.is_none() && self.machine.is_ephemeral() {
            self.start_event = last_start(fleet, &self.machine).await?;
        }
        Ok(())
    }

    /// Ends the comment of each request that gives the machine up. Such a request clears the marks
    /// that prove whose the machine is even if it then fails, but MAAS logs the comment with it.
    pub fn signature(&self) -> String {
        match &self.agent_name {
            Some(agent_name) => format!("[{agent_name}]"),
            None => format!("[tf-installation-{}]", self.deployment.unwrap_or_default()),
        }
    }

    /// Whether the last thing asked of the machine, apart from power, was this instance's release.
    pub async fn is_last_request_ours(&self, fleet: &Fleet) -> Result<bool> {
        let requests = fleet.maas().events().requests(&self.machine.system_id).await?;
        let last = requests.iter().find(|event| !event.r#type.starts_with("User powering"));
        Ok(last.is_some_and(|event| event.description.ends_with(&self.signature())))
    }

    /// Judges whose the machine is now, from what this knew and a new [`look`](Allocations::look).
    pub async fn reassess(
        &mut self,
        fleet: &Fleet,
        Sighting { machine, has_agent }: Sighting,
    ) -> Result<()> {
        use Status::*;
        let is_down = matches!(machine.status, Broken | FailedReleasing | FailedDiskErasing);
        // When the BMC fails, MAAS puts back the status and nothing else.
        let is_cleared =
            matches!(machine.status, Allocated | Deploying | Deployed | FailedDeployment)
                && machine.distro_series.is_empty()
                && (self.agent_name.is_some() || machine.owner.is_none());
        self.is_leaving =
            !has_agent && (is_down || is_cleared) && self.is_last_request_ours(fleet).await?;
        self.intervention = None;
        if self.is_leaving {
            self.ownership = if is_down { Ownership::Released } else { Ownership::Ours };
            (self.status, self.has_agent, self.machine) = (machine.status, false, machine);
            return Ok(());
        }
        let is_noted =
            self.start_event.is_some() && last_start(fleet, &machine).await? == self.start_event;
        let known = Evidence {
            status: self.status,
            owner: self.owner.as_deref(),
            deployment: self.deployment,
            has_agent: self.agent_name.is_some(),
            is_ephemeral: false,
        };
        let mut now = Evidence {
            status: machine.status,
            owner: machine.owner.as_deref(),
            deployment: machine.current_installation_result_id,
            has_agent,
            // From 3.5 on, MAAS keeps the flag through a release and the next allocation.
            is_ephemeral: machine.is_ephemeral() && machine.status != Allocated && !is_noted,
        };
        let is_edited = matches!(machine.status, Testing | FailedTesting | Broken)
            && fleet.windows().is_left_open(&machine);
        if is_edited {
            (now.status, now.owner) = (Deployed, now.owner.or(known.owner));
        }
        let (ownership, was, deployment) = (ownership_of(known, now), self.status, now.deployment);
        (self.ownership, self.status, self.has_agent) = (ownership, now.status, has_agent);
        self.machine = machine;
        self.follow_actions(fleet, was).await?;
        if self.ownership == Ownership::Ours && self.intervention.is_none() {
            self.deployment = deployment;
        }
        Ok(())
    }

    /// Takes the status and the deployment from the reply to one of the instance's own writes.
    pub fn advance(&mut self, machine: Arc<Machine>) {
        (self.status, self.deployment) = (machine.status, machine.current_installation_result_id);
        self.machine = machine;
    }

    /// Its tags, without the marker of an edit window.
    pub fn tags(&self) -> Vec<String> {
        let marker = window_tag(&self.machine.system_id);
        self.machine.tag_names.iter().filter(|tag| **tag != marker).cloned().collect()
    }

    /// Those of `tags_to_add` that the machine has.
    pub fn added_tags(&self) -> Option<Vec<String>> {
        let mut tags = self.tags_to_add.clone()?;
        tags.retain(|tag| self.machine.tag_names.contains(tag));
        Some(tags)
    }
}

async fn last_start(fleet: &Fleet, machine: &Machine) -> Result<Option<EventId>> {
    let requests = fleet.maas().events().requests(&machine.system_id).await?;
    Ok(requests.iter().find(|event| event.r#type == "User starting deployment").map(|it| it.id))
}

/// A machine as MAAS shows it.
pub struct Sighting {
    pub machine: Arc<Machine>,
    /// Whether it is held under the agent name that was asked about.
    has_agent: bool,
}

impl Allocations<'_> {
    /// Reads a machine that was allocated under this agent name, by this owner. `None` if it is gone, or
    /// hidden because another user has it.
    pub async fn look(
        self,
        id: &SystemId,
        (agent_name, owner): (Option<&str>, Option<&str>),
        fresh: bool,
    ) -> Result<Option<Sighting>> {
        let fleet = self.fleet;
        let held = match agent_name {
            Some(agent_name) if fresh => self.held(id, agent_name).await?,
            Some(agent_name) => self.held_in_refresh(id, agent_name).await?,
            None => None,
        };
        if let Some(machine) = held {
            return Ok(Some(Sighting { machine, has_agent: true }));
        }
        if fresh || agent_name.is_some() {
            fleet.machines().forget(id);
        }
        match fleet.machines().get(id).await {
            Ok(machine) => Ok(machine.map(|machine| Sighting { machine, has_agent: false })),
            // Users always see their own machines, so a refusal tells the owner that somebody else has it
            // now. It tells another user nothing.
            Err(Error::Maas(maas::Error::NotAdmin { .. }))
                if owner == Some(fleet.capabilities().username().await?) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
