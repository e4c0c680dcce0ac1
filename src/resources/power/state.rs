//! The `state` argument: when it is refused, when it has drifted, and how it is applied.

use fleet::{commissioning, power};
use maas::Status::{Deployed, Deploying};

use super::Power;
use crate::prelude::*;
use crate::shared::machines::{bmc, guard};

/// Refuses what is bound to fail later, before any setting is written.
pub async fn require_reachable(cx: &Context, want: &Power, machine: &api::Machine) -> Result<()> {
    let Some(Choice(wanted)) = want.state else { return Ok(()) };
    let may_get_there = match wanted {
        _ if want.commission && commissioning::is_unfinished(machine) => wanted == PowerState::Off,
        // Such a host is most likely running, which only its BMC can tell.
        PowerState::On if machine.status == Deployed => machine.power_state != PowerState::Off,
        PowerState::On if machine.status == Deploying => true,
        _ => machine.power_state == wanted,
    };
    if may_get_there { Ok(()) } else { Ok(cx.power().require_switchable(machine, wanted).await?) }
}

/// What the state is to hold. While MAAS itself switches the machine, a difference is not drift.
pub fn refreshed(machine: &api::Machine, stored: PowerState) -> PowerState {
    let now = machine.power_state;
    let is_drift = [PowerState::On, PowerState::Off].contains(&now)
        && bmc::is_real(&machine.power_type)
        && power::allows(machine.status, stored);
    if is_drift { now } else { stored }
}

/// Gives the power state afterwards. `was_off` says that the last apply left the machine off.
pub async fn apply(
    cx: &Context,
    system_id: &SystemId,
    wanted: PowerState,
    stop_mode: &str,
    was_off: bool,
) -> Result<PowerState> {
    if wanted == PowerState::On {
        cx.power().wait_for_deployment(system_id).await?;
    }
    let guard = guard(cx, system_id).await?;
    Ok(cx.power().set(&guard, wanted, stop_mode, was_off, &|step| cx.progress(step)).await?)
}
