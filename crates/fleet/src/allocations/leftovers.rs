//! The records of allocations whose create has ended, by a kill or otherwise.

use std::sync::Arc;
use std::time::Duration;

use maas::{Machine, SystemId};

use super::intent::AllocationIntent;
use super::{AllocatedMachine, AllocationError, Allocations, Stage};
use crate::{Left, Life, Result, Topic};

/// After this long, a request that a killed run sent can no longer take effect.
const IN_FLIGHT: Duration = Duration::from_secs(15 * 60);

/// A machine that a killed run left outside the state.
pub enum Leak {
    /// The run ended while it gave the machine back.
    Unreleased(Arc<Machine>),
    Allocated(Arc<Machine>),
}

impl Allocations<'_> {
    /// Keeps other creates from a record that its own create could not close. Gives false if it is too
    /// late, because no record has a holder that `is_own` any more.
    ///
    /// The record stays until the destroy, since the result of a refresh may never be stored.
    pub async fn keep_record(self, is_own: impl Fn(&str) -> bool) -> Result<bool, AllocationError> {
        let is_own = |left: &Left<AllocationIntent>| is_own(&left.work.holder);
        let Some(left) = self.fleet.recovery().left(None).await?.into_iter().find(is_own) else {
            return Ok(false);
        };
        if left.work.stage == Stage::Kept {
            return Ok(true);
        }
        let Some(mut record) = self
            .fleet
            .recovery()
            .resume(Some(&left.topic), |it: &AllocationIntent| it.holder == left.work.holder)
            .await?
        else {
            return Err(AllocationError::RecordInUse);
        };
        record.update(self.fleet, |it| it.stage = Stage::Kept).await?;
        Ok(true)
    }

    /// Drops the record of an instance's machine, which came by a create or by an import.
    pub async fn drop_record(
        self,
        system_id: &SystemId,
        agent_name: Option<&String>,
    ) -> Result<()> {
        for left in self.fleet.recovery().left::<AllocationIntent>(None).await? {
            let is_it = match agent_name {
                Some(agent_name) => *agent_name == left.work.agent_name,
                None if left.life == Life::Alive || left.work.stage == Stage::Kept => false,
                None => !self
                    .fleet
                    .maas()
                    .machines()
                    .held_by(&left.work.agent_name, Some(system_id))
                    .await?
                    .is_empty(),
            };
            if is_it {
                self.fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }

    /// Whether a run that may be dead has begun an allocation for the arguments of `topic`.
    pub fn was_begun(self, topic: &Topic) -> bool {
        self.fleet.recovery().has_record::<AllocationIntent>(topic)
    }

    /// Whether another run, which is not known to be dead, is at work on the machine.
    pub async fn is_being_deployed(self, system_id: &SystemId) -> Result<bool> {
        for left in self.fleet.recovery().left::<AllocationIntent>(None).await? {
            if left.life != Life::Dead
                && left.work.stage == Stage::Working
                && self.held(system_id, &left.work.agent_name).await?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Drops the records of dead runs that hold no machine, and can no longer get one.
    pub async fn tidy(self) -> Result<()> {
        for left in self.fleet.recovery().left_by_the_dead::<AllocationIntent>().await? {
            let age = self.fleet.maas().now().duration_since(left.work.began).unwrap_or_default();
            if age > IN_FLIGHT
                && left.work.machine(self.fleet).await?.is_none()
                && left.work.half_released(self.fleet).await?.is_none()
            {
                self.fleet.recovery().discard(&left).await?;
            }
        }
        Ok(())
    }

    pub async fn leaks(self) -> Result<Vec<Leak>> {
        let mut leaks = Vec::new();
        for Left { work: record, .. } in
            self.fleet.recovery().left_by_the_dead::<AllocationIntent>().await?
        {
            if record.stage == Stage::Kept {
                continue;
            }
            if let Some(AllocatedMachine { machine, .. }) = record.half_released(self.fleet).await?
            {
                leaks.push(Leak::Unreleased(machine));
            } else if let Some(machine) = record.machine(self.fleet).await? {
                // A refresh in this very plan is likely to find it in the state.
                if record.stage == Stage::Returned {
                    continue;
                }
                leaks.push(Leak::Allocated(machine.into()));
            }
        }
        Ok(leaks)
    }
}
