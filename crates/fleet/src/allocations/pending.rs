//! An allocation from its record's first write until its machine is in the state or given back.

use std::sync::Arc;
use std::time::Duration;

use maas::{AllocateParams, Machine, Status, SystemId};

use super::intent::AllocationIntent;
use super::{
    AllocatedMachine, AllocationError, AllocationRequest, Allocations, KeptMachine, Miss,
    Originals, Stage,
};
use crate::{Error, Fleet, OnStep, Record, Result, label};

/// How long a create that has ended may take to say so in its record.
const CLOSING_TIME: Duration = Duration::from_secs(10);

/// An allocation that this run is making, or has taken over from a killed one. Dropping it leaves
/// it for the next apply.
pub struct PendingAllocation {
    pub agent_name: String,
    /// The machine of the instance that this one replaces, which it takes if that still fits.
    pub inherited: Option<KeptMachine>,

    /// Whether a killed run began it.
    is_resumed: bool,
    record: Record<AllocationIntent>,
    /// The record that this create would have written had it not taken one over.
    own: AllocationIntent,
}

impl Allocations<'_> {
    /// Writes the record of a new allocation, or takes over what a killed run began for this request.
    pub async fn begin(
        self,
        request: AllocationRequest,
    ) -> Result<PendingAllocation, AllocationError> {
        let fleet = self.fleet;
        let user_data = Some(&request.user_data).filter(|data| **data != [None, None]);
        let user_data = user_data.and_then(|data| fleet.maas().seal(data));
        let own = AllocationIntent {
            agent_name: format!("tf-{}", uuid::Uuid::new_v4().simple()),
            began: fleet.maas().now(),
            stage: Stage::Working,
            holder: format!("{:012x}", uuid::Uuid::new_v4().as_u128() >> 80),
            originals: Originals::default(),
            leaving: None,
            sets_aside: false,
            scope: Some(fleet.settings().recovery_scope.to_string()),
            user_data,
        };
        let (record, is_resumed) = match request.resume(fleet).await? {
            Some(mut record) => {
                record.update(fleet, |it| it.holder.clone_from(&own.holder)).await?;
                (record, true)
            }
            None => (fleet.recovery().begin(request.topic, own.clone()).await?, false),
        };
        Ok(PendingAllocation {
            agent_name: record.agent_name.clone(),
            inherited: None,
            is_resumed,
            record,
            own,
        })
    }
}

impl PendingAllocation {
    /// Allocates a machine, unless a killed run has. Also says whether it is that run's.
    pub async fn acquire(
        &mut self,
        fleet: &Fleet,
        want: AllocateParams,
        may_compose: bool,
        on_step: OnStep<'_>,
    ) -> Result<(AllocatedMachine, bool), Miss> {
        let (agent_name, inherited) = (Some(self.agent_name.clone()), self.inherited.take());
        if let Some(machine) =
            self.take_over_machine(fleet, on_step).await.map_err(Miss::Unclear)?
        {
            let mut allocated = AllocatedMachine::new(machine, agent_name);
            allocated.originals = self.record.originals.clone();
            return Ok((allocated, true));
        }
        let want = AllocateParams { agent_name: agent_name.clone(), ..want };
        let preferred = inherited.as_ref().map(|kept| &kept.system_id);
        let machine = fleet.allocations().allocate(want, may_compose, preferred).await?;
        Ok((AllocatedMachine::new(machine, agent_name), false))
    }

    async fn take_over_machine(
        &mut self,
        fleet: &Fleet,
        on_step: OnStep<'_>,
    ) -> Result<Option<Arc<Machine>>> {
        if !self.is_resumed {
            return Ok(None);
        }
        let Some(machine) = self.record.machine(fleet).await? else {
            return self.start_over(fleet, Originals::default()).await.map(|()| None);
        };
        on_step(format!("taking over {} from a killed run", label(&machine)));
        if machine.status == Status::Allocated {
            self.start_over(fleet, self.record.originals.clone()).await?;
        }
        Ok(Some(fleet.machines().remember(machine)))
    }

    /// The killed run had not deployed anything, so the record takes this create's user data and scope.
    async fn start_over(&mut self, fleet: &Fleet, originals: Originals) -> Result<()> {
        let own =
            AllocationIntent { agent_name: self.agent_name.clone(), originals, ..self.own.clone() };
        self.record.update(fleet, |it| *it = own).await
    }

    pub async fn save(&mut self, fleet: &Fleet, originals: &Originals) -> Result<()> {
        self.record.update(fleet, |it| it.originals = originals.clone()).await
    }

    /// Notes the machine that a failed create is about to give back, and whether it is to stay Broken.
    pub async fn note_leaving(
        &mut self,
        fleet: &Fleet,
        system_id: &SystemId,
        sets_aside: bool,
    ) -> Result<()> {
        let leaving = Some(system_id.clone());
        self.record.update(fleet, |it| (it.leaving, it.sets_aside) = (leaving, sets_aside)).await
    }

    /// Whether the [`half_released`](Self::half_released) machine is to stay Broken.
    pub fn sets_aside(&self) -> bool {
        self.record.sets_aside
    }

    /// The machine that a killed run had not finished giving back, if any.
    pub async fn half_released(&self, fleet: &Fleet) -> Result<Option<AllocatedMachine>> {
        self.record.half_released(fleet).await
    }

    /// Removes the record, for a create that holds no machine.
    pub async fn finish(self) -> Result<()> {
        self.record.finish().await
    }

    /// Ends a create that has not asked for a machine. A killed run's record stays, as it may lead to one.
    pub async fn withdraw(self) -> Result<()> {
        if self.is_resumed { Ok(()) } else { self.finish().await }
    }

    /// The machine is about to go into the state, so no other create may take it any more. Fails if
    /// one has, and the machine must then stay out of the state.
    ///
    /// If MAAS cannot be told, this gives the name under which the record is still held, for
    /// [`keep_record`](Allocations::keep_record).
    pub async fn hand_to_state(mut self, fleet: &Fleet) -> Result<Option<String>> {
        if (fleet.settings().cli_is_gone)() {
            return Ok(None);
        }
        match self
            .record
            .update(&fleet.detached(CLOSING_TIME), |it| it.stage = Stage::Returned)
            .await
        {
            Ok(()) => self.record.finish_with_state().await.map(|()| None),
            Err(error @ Error::Maas(maas::Error::Superseded)) => Err(error),
            Err(error) => {
                tracing::warn!("cannot close the record of {}: {error}", self.agent_name);
                Ok(Some(self.own.holder))
            }
        }
    }
}
