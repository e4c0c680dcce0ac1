//! A machine as an instance holds it: what MAAS shows, and what only the state knows.

use std::sync::Arc;

use super::originals::Originals;
use super::ownership::{Evidence, Ownership, ownership_of};
use super::{Instance, describe};
use crate::official_state;
use crate::prelude::*;

/// In private state: [`Holding::start_event`].
const START_EVENT: &str = "start_event";

#[derive(Clone)]
pub struct AllocatedMachine {
    pub machine: Arc<api::Machine>,
    pub ownership: Ownership,
    /// The machine's, except during another run's edit window.
    pub status: api::Status,
    pub owner: Option<String>,
    pub agent_name: Option<String>,
    /// Whether MAAS still holds the machine under `agent_name`.
    pub has_agent: bool,
    /// Whether the instance has begun a release that cleared the agent name and did not finish.
    pub is_leaving: bool,
    pub deployment: Option<api::ResultSetId>,
    /// The event that began an imported ephemeral deployment, which has no other id.
    start_event: Option<api::EventId>,
    pub tags_to_add: Option<Vec<String>>,
    pub originals: Originals,
}

impl AllocatedMachine {
    /// A machine that has just been allocated, or, without an agent name, imported.
    pub fn new(machine: Arc<api::Machine>, agent_name: Option<String>) -> Self {
        Self {
            ownership: Ownership::Ours,
            status: machine.status,
            owner: machine.owner.clone(),
            has_agent: agent_name.is_some(),
            agent_name,
            is_leaving: false,
            deployment: machine.current_installation_result_id,
            start_event: None,
            tags_to_add: None,
            originals: Originals::default(),
            machine,
        }
    }

    /// Reads the machine of `prior`. `None` if it is gone, or hidden by being another user's.
    pub async fn of(cx: &Context, prior: &Instance, fresh: bool) -> Result<Option<Self>> {
        let agent_name = prior.agent_name.known().cloned();
        let names = (agent_name.as_deref(), prior.owner.known().map(String::as_str));
        let Some(now) = look(cx, &prior.id.get()?, names, fresh).await? else { return Ok(None) };
        let mut holding = Self::new(now.0.clone(), agent_name);
        holding.tags_to_add = prior.tags_to_add.as_ref().map(|tags| tags.to_vec());
        holding.start_event = cx.recall(START_EVENT);
        holding.originals = Originals::of(cx, &prior.id.get()?)?;
        holding.owner = official_state::assumed_owner(cx, &prior.status).await?;
        if let Some(status) = prior.status.known() {
            holding.status = api::Status::from_name(status).unwrap_or_default();
            holding.owner = prior.owner.known().cloned();
            holding.deployment = prior.deployment_id.get().ok();
        }
        holding.reassess(cx, now).await?;
        Ok(Some(holding))
    }

    /// Reads the machine again, and gives false if it is gone or hidden.
    pub async fn refresh(&mut self, cx: &Fleet) -> fleet::Result<bool> {
        let names = (self.agent_name.as_deref(), self.owner.as_deref());
        let Some(now) = look(cx, &self.machine.system_id, names, true).await? else {
            return Ok(false);
        };
        self.reassess(cx, now).await?;
        Ok(true)
    }

    /// Remembers which deployment runs now, if nothing else would tell it from a later one.
    pub async fn note_deployment(&mut self, cx: &Context) -> fleet::Result<()> {
        if self.agent_name.is_none() && self.machine.is_ephemeral() {
            self.start_event = last_start(cx, &self.machine).await?;
            cx.remember(START_EVENT, self.start_event);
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
    pub async fn has_last_word(&self, cx: &Fleet) -> fleet::Result<bool> {
        let requests = cx.maas().events().requests(&self.machine.system_id).await?;
        let last = requests.iter().find(|event| !event.r#type.starts_with("User powering"));
        Ok(last.is_some_and(|event| event.description.ends_with(&self.signature())))
    }

    async fn reassess(
        &mut self,
        cx: &Fleet,
        (machine, has_agent): (Arc<api::Machine>, bool),
    ) -> fleet::Result<()> {
        use api::Status::*;
        let is_down = matches!(machine.status, Broken | FailedReleasing | FailedDiskErasing);
        // When the BMC fails, MAAS puts back the status and nothing else.
        let is_cleared =
            matches!(machine.status, Allocated | Deploying | Deployed | FailedDeployment)
                && machine.distro_series.is_empty()
                && (self.agent_name.is_some() || machine.owner.is_none());
        self.is_leaving = !has_agent && (is_down || is_cleared) && self.has_last_word(cx).await?;
        if self.is_leaving {
            self.ownership = if is_down { Ownership::Released } else { Ownership::Ours };
            (self.status, self.has_agent, self.machine) = (machine.status, false, machine);
            return Ok(());
        }
        let is_noted =
            self.start_event.is_some() && last_start(cx, &machine).await? == self.start_event;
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
            // MAAS 3.7 keeps the flag through a release and the next allocation.
            is_ephemeral: machine.is_ephemeral() && machine.status != Allocated && !is_noted,
        };
        let is_edited = matches!(machine.status, Testing | FailedTesting | Broken)
            && cx.windows().is_left_open(&machine);
        if is_edited {
            (now.status, now.owner) = (Deployed, now.owner.or(known.owner));
        }
        (self.ownership, self.status, self.has_agent) =
            (ownership_of(known, now), now.status, has_agent);
        if self.ownership == Ownership::Ours {
            self.deployment = now.deployment;
        }
        self.machine = machine;
        Ok(())
    }

    /// Takes in the reply to a write of ours.
    pub fn advance(&mut self, machine: Arc<api::Machine>) {
        (self.status, self.deployment) = (machine.status, machine.current_installation_result_id);
        self.machine = machine;
    }

    /// Its tags, without the marker of an edit window.
    pub fn tags(&self) -> Vec<String> {
        let marker = fleet::window_tag(&self.machine.system_id);
        self.machine.tag_names.iter().filter(|tag| **tag != marker).cloned().collect()
    }

    /// Those of `tags_to_add` that the machine has.
    pub fn added_tags(&self) -> Option<Vec<String>> {
        let mut tags = self.tags_to_add.clone()?;
        tags.retain(|tag| self.machine.tag_names.contains(tag));
        Some(tags)
    }

    /// What the user should know if the machine is not simply this instance's and running.
    pub fn remark(&self) -> Option<Diagnostic> {
        use api::Status::*;
        let (name, status) = (describe(&self.machine), self.status);
        let owner = self.machine.owner.as_deref().unwrap_or("nobody");
        let (summary, detail) = match self.ownership {
            Ownership::Ours if matches!(status, Deployed | Deploying | Allocated) => return None,
            Ownership::Ours if status == FailedDeployment => {
                ("The deployment failed", "The instance is replaced.".to_owned())
            }
            Ownership::Ours => (
                "The machine is not running",
                "The instance stays as it is. To deploy it again, apply with `-replace`."
                    .to_owned(),
            ),
            Ownership::Unproven => (
                "The machine may no longer be this instance's",
                format!(
                    "It is owned by {owner}, and MAAS no longer shows that this instance deployed \
                     it. The instance stays, but destroying it will not release the machine. If \
                     the machine is yours, remove the instance from the state and import it once \
                     the machine is Deployed."
                ),
            ),
            Ownership::Released if self.is_leaving => {
                ("The release did not finish", "The next apply or destroy finishes it.".to_owned())
            }
            Ownership::Released => (
                "The machine was released",
                "The instance is replaced, and the machine gets its name, tags and links back."
                    .to_owned(),
            ),
            Ownership::Taken => (
                "The machine was taken by somebody else",
                format!(
                    "It was released, and is now held by {owner}. The instance forgets it without \
                     touching it, so it keeps any name, tags and links that the instance gave it."
                ),
            ),
        };
        Some(Diagnostic::warning(summary, format!("The status of {name} is {status}. {detail}")))
    }
}

async fn last_start(cx: &Fleet, machine: &api::Machine) -> fleet::Result<Option<api::EventId>> {
    let requests = cx.maas().events().requests(&machine.system_id).await?;
    Ok(requests.iter().find(|event| event.r#type == "User starting deployment").map(|it| it.id))
}

/// The machine, and whether it is held under the agent name.
async fn look(
    cx: &Fleet,
    id: &SystemId,
    (agent_name, owner): (Option<&str>, Option<&str>),
    fresh: bool,
) -> fleet::Result<Option<(Arc<api::Machine>, bool)>> {
    if let Some(agent_name) = agent_name
        && let Some(machine) = cx.allocations().held(id, agent_name).await?
    {
        return Ok(Some((machine, true)));
    }
    if fresh || agent_name.is_some() {
        cx.machines().forget(id);
    }
    match cx.machines().get(id).await {
        Ok(machine) => Ok(machine.map(|machine| (machine, false))),
        // Users always see their own machines. To any other key, a refusal says nothing.
        Err(fleet::Error::Maas(api::Error::NotAdmin { .. }))
            if owner == Some(cx.capabilities().username().await?) =>
        {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
