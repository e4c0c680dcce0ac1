//! Sends a power action, and waits until the BMC agrees.

use std::time::Duration;

use maas::{Machine, PowerState};

use super::{Power, PowerError};
use crate::{MachineGuard, OnStep, label};

pub const STOP_MODES: [&str; 2] = ["hard", "soft"];

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// MAAS accepts a soft stop for every driver, and all but IPMI's then cut the power.
pub fn require_stop_mode(power_type: &str, stop_mode: &str) -> Result<(), PowerError> {
    if stop_mode != "soft" || power_type == "ipmi" {
        return Ok(());
    }
    Err(PowerError::NoSoftStop { power_type: power_type.to_owned() })
}

impl Power<'_> {
    pub(super) async fn switch_on(
        self,
        guard: &MachineGuard,
        machine: &Machine,
        on_step: OnStep<'_>,
    ) -> Result<(), PowerError> {
        on_step(format!("{}: powering on", label(machine)));
        guard.writer().power_on().await?;
        self.wait_until(machine, PowerState::On, on_step).await
    }

    pub(super) async fn switch_off(
        self,
        guard: &MachineGuard,
        machine: &Machine,
        stop_mode: &str,
        on_step: OnStep<'_>,
    ) -> Result<(), PowerError> {
        require_stop_mode(&machine.power_type, stop_mode)?;
        on_step(format!("{}: powering off ({stop_mode})", label(machine)));
        guard.writer().power_off(Some(stop_mode)).await?;
        self.wait_until(machine, PowerState::Off, on_step).await
    }

    async fn wait_until(
        self,
        machine: &Machine,
        wanted: PowerState,
        on_step: OnStep<'_>,
    ) -> Result<(), PowerError> {
        let mut pause = FIRST_PAUSE;
        let outcome = loop {
            match self.fleet.bmcs().probe(machine).await {
                // A driver that cannot ask never says anything but `Unknown`.
                Ok(state) if state == wanted || state == PowerState::Unknown => break Ok(state),
                Ok(_) => tokio::time::sleep(pause).await,
                Err(error) => break Err(Box::new(error)),
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        };
        self.fleet.machines().forget(&machine.system_id);
        let state = outcome.map_err(|cause| PowerError::Unconfirmed {
            machine: label(machine),
            wanted,
            cause,
        })?;
        on_step(format!("{}: power is {state}", label(machine)));
        Ok(())
    }
}
