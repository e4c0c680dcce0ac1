//! Brings a machine to the power state asked for, or refuses.

use super::Power;
use crate::prelude::*;
use crate::shared::machines::switch;
use crate::shared::machines::{bmc, commissioning, guard, label, require_unlocked};
use maas::Status::{self, *};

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

/// Refuses a switch that MAAS would not make, that would do more, or that could not be undone.
pub async fn require_switchable(
    cx: &Context,
    machine: &api::Machine,
    wanted: PowerState,
) -> Result<()> {
    let status = machine.status;
    if !allows(status, wanted) && wanted == PowerState::On {
        return Err(refusal(machine, PowerState::On, &format!("it is {status}, not Deployed"))
            .note(
                "A deployment powers it on. Leave `state` unset until then, or set it in a second \
             maas_power whose `machine` is the maas_instance's id.",
            ));
    }
    if !allows(status, wanted) {
        return Err(refusal(machine, wanted, &format!("its status is {status}")));
    }
    if status == Deployed
        && let Some(reason) = switch::no_way_back(cx, machine).await?
    {
        let undone = if wanted == PowerState::Off { "that could not be undone: " } else { "" };
        return Err(refusal(machine, wanted, &format!("{undone}{reason}")));
    }
    require_unlocked(machine)
}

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
    if may_get_there { Ok(()) } else { require_switchable(cx, machine, wanted).await }
}

/// What the state is to hold. While MAAS has the machine's power in hand, a difference is no drift.
pub fn refreshed(machine: &api::Machine, stored: PowerState) -> PowerState {
    let now = machine.power_state;
    let is_drift = [PowerState::On, PowerState::Off].contains(&now)
        && bmc::is_real(&machine.power_type)
        && allows(machine.status, stored);
    if is_drift { now } else { stored }
}

/// Gives the power state afterwards. `was_off` says that the last apply left the machine off.
pub async fn converge(
    cx: &Context,
    system_id: &SystemId,
    wanted: PowerState,
    stop_mode: &str,
    was_off: bool,
) -> Result<PowerState> {
    if wanted == PowerState::On
        && cx.machines().get(system_id).await?.is_some_and(|it| it.status == Deploying)
    {
        cx.poller().wait_while(system_id, &[Deploying]).await?;
    }
    let guard = guard(cx, system_id).await?;
    let machine = guard.machine().await?;
    if !bmc::is_real(&machine.power_type) {
        return Err(refusal(&machine, wanted, "MAAS has no BMC for it"));
    }
    // Asking is not harmless here: MAAS frees the addresses of a Broken machine that it finds off.
    if machine.status == Broken && wanted == PowerState::On {
        require_switchable(cx, &machine, wanted).await?;
    }
    let now = switch::query(cx, &machine).await?;
    if now == wanted {
        return Ok(now);
    }
    require_switchable(cx, &machine, wanted).await?;
    if wanted == PowerState::Off {
        switch::off(cx, &guard, &machine, stop_mode).await?;
    } else if now == PowerState::Off || was_off {
        switch::on(cx, &guard, &machine).await?;
    } else {
        let reason = "its driver cannot tell whether it is running, and would restart it if so";
        return Err(refusal(&machine, PowerState::On, reason));
    }
    Ok(if now == PowerState::Unknown { now } else { wanted })
}

fn refusal(machine: &api::Machine, wanted: PowerState, reason: &str) -> Diagnostic {
    let detail = format!("{} is not powered {wanted}, because {reason}.", label(machine));
    Diagnostic::error(format!("The machine cannot be powered {wanted}"), detail)
}
