//! What becomes of an instance whose machine an action has marked broken, fixed or erased.
//!
//! It is never replaced unasked, since the operator meant the machine and not a second one.

use maas::Status::{self, *};

use super::{AllocatedMachine, Ownership};
use crate::operations::history::History;
use crate::{Fleet, Result};

impl AllocatedMachine {
    /// Corrects `ownership`, which was judged by the machine alone, by its history. `was` is the
    /// status that the instance knew.
    pub(super) async fn follow_actions(&mut self, fleet: &Fleet, was: Status) -> Result<()> {
        let was_free = matches!(was, Ready | New) && !self.has_agent;
        if self.ownership == Ownership::Ours && self.status != Broken && !was_free {
            return Ok(());
        }
        let history = History::of(fleet, &self.machine).await?;
        self.intervention = history.intervention(self.agent_name.as_deref(), self.deployment);
        let is_same_owner = self.machine.owner.is_none() || self.machine.owner == self.owner;
        self.ownership = match (self.intervention, self.ownership) {
            (None, Ownership::Ours) if was_free => Ownership::Taken,
            (None, ownership) => ownership,
            (Some(it), _) if !it.is_latest => Ownership::Taken,
            (Some(it), _) if it.has_ended || was_free => Ownership::Released,
            (Some(_), Ownership::Released) => Ownership::Released,
            (Some(it), _) if it.is_proven && is_same_owner => Ownership::Ours,
            (Some(_), ownership) => ownership,
        };
        if self.intervention.is_some() && self.ownership == Ownership::Taken {
            // The instance stays in the state, where the next user's status would pass for its own.
            self.status = Ready;
        }
        Ok(())
    }

    /// Whether an action has taken the machine out of service, which a destroy does not undo.
    pub fn is_to_stay_broken(&self) -> bool {
        self.intervention.is_some() && self.machine.status == Broken
    }
}

impl super::Allocations<'_> {
    /// Whether an instance, of any state, has allocated the machine. One that was imported has not.
    pub async fn is_by_instance(self, machine: &maas::Machine) -> Result<bool> {
        Ok(History::of(self.fleet, machine).await?.has_agent(machine))
    }
}
