//! The record that keeps a kill from leaking an allocation, and which create may take one over.

use std::time::{Duration, SystemTime};

use maas::{Machine, Sealed, SystemId};
use serde::{Deserialize, Serialize};

use super::{AllocatedMachine, AllocationError, Originals, Ownership};
use crate::{Fleet, Left, Record, Result, Topic, Work};

/// How long a create waits before it takes a record whose user data differs, so that a parallel
/// create whose user data matches gets it first.
const PRECEDENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct AllocationIntent {
    pub agent_name: String,
    pub began: SystemTime,
    #[serde(default)]
    pub stage: Stage,
    /// A random name for the create that has the record. It changes when another takes it over.
    #[serde(default)]
    pub holder: String,
    pub originals: Originals,
    /// The machine that a failed create is giving back, which may lose its agent name on the way.
    pub leaving: Option<SystemId>,
    /// Whether that machine is to stay Broken.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sets_aside: bool,
    pub scope: Option<String>,
    /// [`AllocationRequest::user_data`], or `None` if there is no user data.
    pub user_data: Option<Sealed>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Another create may take it over.
    #[default]
    Working,
    /// The create has returned, so the machine is in a state unless Terraform lost that.
    Returned,
    /// A refresh has found it in a state.
    Kept,
}

impl Work for AllocationIntent {
    const KIND: &'static str = "allocation";
}

/// How well a create matches a record whose arguments are the same apart from the user data.
#[derive(PartialEq)]
enum Fit {
    Exact,
    /// Only the write-only data differs, as a new join token does, and it is the same stack.
    SameScope,
    /// It may be another stack's, or in a state already.
    Doubtful,
    Other,
}

/// What a create asks for, as far as it tells one create's record from another's.
pub struct AllocationRequest {
    /// The digest of its arguments, without the user data.
    pub topic: Topic,
    /// What release 0.1.0 filed the same create under. `None` if it had no such arguments.
    pub released_topic: Option<Topic>,
    /// The digests of the user data that the state shows, and of the write-only one.
    pub user_data: [Option<String>; 2],
}

impl AllocationRequest {
    fn fit(&self, fleet: &Fleet, record: &AllocationIntent) -> Fit {
        let is_same_scope =
            record.scope.as_ref() == Some(&fleet.settings().recovery_scope.to_string());
        let theirs =
            record.user_data.as_ref().map_or(Some([None, None]), |it| fleet.maas().unseal(it));
        let [stored, write_only] = &self.user_data;
        let fit = match theirs {
            Some(theirs) if theirs == self.user_data => Fit::Exact,
            Some([theirs, _]) if theirs != *stored => Fit::Other,
            Some(_) if is_same_scope => Fit::SameScope,
            // Another key sealed it. User data that the state will show must not be guessed at.
            None if is_same_scope && write_only.is_some() => Fit::SameScope,
            None if self.user_data == [None, None] => Fit::Other,
            _ => Fit::Doubtful,
        };
        match record.stage {
            Stage::Working => fit,
            Stage::Returned if fit != Fit::Other => Fit::Doubtful,
            _ => Fit::Other,
        }
    }

    /// Takes over the record of a killed run that made this request, if there is one.
    pub(super) async fn resume(
        &self,
        fleet: &Fleet,
    ) -> Result<Option<Record<AllocationIntent>>, AllocationError> {
        if let Some(topic) = &self.released_topic
            && let Some(record) = fleet.recovery().resume(Some(topic), |_| true).await?
        {
            return Ok(Some(record));
        }
        let topic = Some(&self.topic);
        let fits = |fit: Fit| move |record: &AllocationIntent| self.fit(fleet, record) == fit;
        if let Some(record) = fleet.recovery().resume(topic, fits(Fit::Exact)).await? {
            return Ok(Some(record));
        }
        let is_near = |left: &Left<AllocationIntent>| self.fit(fleet, &left.work) != Fit::Other;
        if !fleet.recovery().abandoned(topic).await?.iter().any(is_near) {
            return Ok(None);
        }
        tokio::time::sleep(PRECEDENCE).await;
        if let Some(record) = fleet.recovery().resume(topic, fits(Fit::SameScope)).await? {
            return Ok(Some(record));
        }
        for left in fleet
            .recovery()
            .abandoned(topic)
            .await?
            .iter()
            .filter(|it| fits(Fit::Doubtful)(&it.work))
        {
            if let Some(machine) = left.work.machine(fleet).await? {
                return Err(AllocationError::Doubtful {
                    machine: machine.into(),
                    stage: left.work.stage,
                });
            }
        }
        Ok(None)
    }
}

impl AllocationIntent {
    pub async fn machine(&self, fleet: &Fleet) -> maas::Result<Option<Machine>> {
        Ok(fleet.maas().machines().held_by(&self.agent_name, None).await?.pop())
    }

    /// The machine, if the run was killed between taking it out of service and releasing it.
    pub async fn half_released(&self, fleet: &Fleet) -> Result<Option<AllocatedMachine>> {
        let Some(system_id) = &self.leaving else { return Ok(None) };
        let Some(machine) = fleet.machines().fresh(system_id).await? else { return Ok(None) };
        let mut allocated = AllocatedMachine::new(machine, Some(self.agent_name.clone()));
        allocated.originals = self.originals.clone();
        let is_there = allocated.refresh(fleet).await?;
        Ok(Some(allocated)
            .filter(|it| is_there && it.is_leaving && it.ownership == Ownership::Released))
    }
}
