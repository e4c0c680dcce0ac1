//! What would leave a released machine without an installation.

use maas::Status::*;
use maas::{DeployParams, Machine};

use super::{Obstacle, ReinstallError, Reinstalls};
use crate::allocations::{AllocatedMachine, Ownership};
use crate::{Result, label};

/// MAAS's number for scripts that have all passed.
const PASSED: i64 = 2;

impl Reinstalls<'_> {
    /// Refuses a machine that a release would not bring back. It writes nothing. With `is_begun`, an
    /// earlier attempt may have released the machine already.
    pub async fn check(
        self,
        held: &AllocatedMachine,
        params: &DeployParams,
        is_begun: bool,
    ) -> Result<(), ReinstallError> {
        let obstacle = match status_obstacle(held, is_begun) {
            Some(obstacle) => Some(obstacle),
            None => self.obstacle(&held.machine, params).await?,
        };
        let refusal =
            |obstacle| ReinstallError::Refused { machine: label(&held.machine), obstacle };
        obstacle.map(refusal).map_or(Ok(()), Err)
    }

    /// Refuses a machine that MAAS would not release, by what only an apply can know.
    pub async fn require_releasable(self, machine: &Machine) -> Result<(), ReinstallError> {
        crate::require_unlocked(machine)?;
        let Some(host) = self.fleet.maas().vm_hosts().on(&machine.system_id).await?.pop() else {
            return Ok(());
        };
        Err(ReinstallError::Refused {
            machine: label(machine),
            obstacle: Obstacle::RunsVmHost(host.name),
        })
    }

    async fn obstacle(self, machine: &Machine, params: &DeployParams) -> Result<Option<Obstacle>> {
        let me = self.fleet.capabilities().username().await?;
        Ok(if let Some(pod) = &machine.pod {
            Some(Obstacle::Composed(pod.name.clone()))
        } else if machine.commissioning_status != Some(PASSED) {
            Some(Obstacle::NotCommissioned)
        } else if let Some(owner) = machine.owner.as_ref().filter(|owner| *owner != me) {
            Some(Obstacle::OtherOwner(owner.clone()))
        } else if machine.power_type.is_empty() {
            Some(Obstacle::NoPower)
        } else {
            self.image_obstacle(machine, params).await?
        })
    }
}

/// What an action has done to the machine that a reinstall would undo. One that `is_begun` goes on
/// once the machine is marked fixed, although that makes it Ready.
pub fn action_obstacle(held: &AllocatedMachine, is_begun: bool) -> Option<Obstacle> {
    let is_erased = held.intervention?.is_erased;
    match held.ownership {
        Ownership::Taken => Some(Obstacle::GivenUp),
        Ownership::Released if is_erased || !is_begun => Some(Obstacle::GivenUp),
        _ => held.is_to_stay_broken().then_some(Obstacle::MarkedBroken),
    }
}

pub(super) fn status_obstacle(held: &AllocatedMachine, is_begun: bool) -> Option<Obstacle> {
    if let Some(obstacle) = action_obstacle(held, is_begun) {
        return Some(obstacle);
    }
    match (held.ownership, held.status) {
        (Ownership::Unproven | Ownership::Taken, _) => Some(Obstacle::Unproven),

        (Ownership::Ours, Allocated | Deploying | Deployed | FailedDeployment | Broken) => None,
        (_, Ready | Releasing | DiskErasing | FailedReleasing | FailedDiskErasing | Broken)
            if is_begun =>
        {
            None
        }
        (_, status) => Some(Obstacle::Status(status)),
    }
}
