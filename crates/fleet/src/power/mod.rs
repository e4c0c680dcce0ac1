//! Brings a machine to a power state, or refuses.

mod error;
mod switch;

use maas::Status::{self, *};
use maas::{Feature, LinkMode, Machine, PowerState, SystemId};

pub use error::{Obstacle, PowerError, StartObstacle};
pub use switch::{STOP_MODES, require_stop_mode};

use crate::{Fleet, MachineGuard, OnStep, Result, bmc, label, require_unlocked};

/// Whether a machine of this status can be switched to `wanted`.
pub fn allows(status: Status, wanted: PowerState) -> bool {
    match status {
        Deployed => true,
        // MAAS refuses to power these on, or starts a deployment.
        New | Ready | Allocated | Broken | FailedCommissioning | FailedTesting
        | FailedDeployment | FailedReleasing | FailedDiskErasing => wanted == PowerState::Off,
        _ => false,
    }
}

/// Switches machines on and off.
#[derive(Clone, Copy)]
pub struct Power<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Power<'_> {
    /// Why a Deployed machine, once off, would not come back as it was, if there is a reason.
    pub async fn start_obstacle(self, machine: &Machine) -> Result<Option<StartObstacle>> {
        let mut links = machine.interface_set.iter().flat_map(|interface| &interface.links);
        let has_network = links.clone().any(|link| link.mode != LinkMode::LinkUp);
        let has_family = links.any(|link| link.subnet.is_some() || link.mode == LinkMode::Dhcp);
        let boot_vlan = machine.boot_interface.as_ref().and_then(|nic| nic.vlan.as_ref());
        // MAAS 3.4 takes the start of a machine without disks for a deployment to memory.
        let is_undeployable = machine.blockdevice_set.is_empty()
            && (!has_network || machine.distro_series.is_empty());
        Ok(if machine.owner.is_none() {
            Some(StartObstacle::NoOwner)
        } else if machine.is_ephemeral() {
            Some(StartObstacle::Ephemeral)
        } else if !has_family && boot_vlan.is_some_and(|vlan| vlan.dhcp_on) {
            Some(StartObstacle::NoSubnet)
        } else if is_undeployable
            && !self.fleet.capabilities().has(Feature::PowerOnWithoutOs).await?
        {
            Some(StartObstacle::NoOs)
        } else {
            None
        })
    }

    /// Refuses a switch that MAAS would not make, that would do more, or that could not be undone.
    pub async fn require_switchable(
        self,
        machine: &Machine,
        wanted: PowerState,
    ) -> Result<(), PowerError> {
        let (status, is_start) = (machine.status, wanted == PowerState::On);
        if !allows(status, wanted) {
            let reason = if is_start { Obstacle::NotDeployed } else { Obstacle::Status };
            return Err(refusal(machine, wanted, reason(status)));
        }
        if machine.is_dpu && !is_start {
            return Err(refusal(machine, wanted, Obstacle::Dpu));
        }
        if status == Deployed
            && let Some(obstacle) = self.start_obstacle(machine).await?
        {
            let reason = if is_start { Obstacle::CannotStart } else { Obstacle::CouldNotRestart };
            return Err(refusal(machine, wanted, reason(obstacle)));
        }
        Ok(require_unlocked(machine)?)
    }

    /// Waits for a deployment that is under way, since that powers the machine on by itself. Call
    /// it before taking the lock for [`set`](Self::set).
    pub async fn wait_for_deployment(self, system_id: &SystemId) -> Result<()> {
        if self.fleet.machines().get(system_id).await?.is_some_and(|it| it.status == Deploying) {
            self.fleet.poller().wait_while(system_id, &[Deploying]).await?;
        }
        Ok(())
    }

    /// Switches the machine unless its BMC shows `wanted` already, and gives the state afterwards.
    /// `was_off` says that the caller last left it off, for a driver that cannot ask.
    pub async fn set(
        self,
        guard: &MachineGuard,
        wanted: PowerState,
        stop_mode: &str,
        was_off: bool,
        on_step: OnStep<'_>,
    ) -> Result<PowerState, PowerError> {
        let machine = guard.machine().await?;
        if !bmc::is_real(&machine.power_type) {
            return Err(refusal(&machine, wanted, Obstacle::NoBmc));
        }
        // Asking is not harmless here: MAAS frees the addresses of a Broken machine that it finds off.
        if machine.status == Broken && wanted == PowerState::On {
            self.require_switchable(&machine, wanted).await?;
        }
        let now = self.fleet.bmcs().probe(&machine).await?;
        if now == wanted {
            return Ok(now);
        }
        self.require_switchable(&machine, wanted).await?;
        if wanted == PowerState::Off {
            self.switch_off(guard, &machine, stop_mode, on_step).await?;
        } else if now == PowerState::Off || was_off {
            self.switch_on(guard, &machine, on_step).await?;
        } else {
            return Err(refusal(&machine, PowerState::On, Obstacle::MayBeRunning));
        }
        Ok(if now == PowerState::Unknown { now } else { wanted })
    }

    /// Powers the machine off, unless it is off `now`, and then on. The caller has checked that it
    /// can be started.
    pub async fn cycle(
        self,
        guard: &MachineGuard,
        machine: &Machine,
        now: PowerState,
        stop_mode: &str,
        on_step: OnStep<'_>,
    ) -> Result<(), PowerError> {
        if now == PowerState::On {
            self.switch_off(guard, machine, stop_mode, on_step).await?;
        }
        self.switch_on(guard, machine, on_step).await
    }
}

fn refusal(machine: &Machine, wanted: PowerState, reason: Obstacle) -> PowerError {
    PowerError::Refused { machine: label(machine), wanted, reason }
}
