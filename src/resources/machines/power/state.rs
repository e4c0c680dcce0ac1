//! Keeps a machine on or off, where that is safe.

use super::Power;
use crate::maas::Status::*;
use crate::prelude::*;
use crate::resources::machines::switch::{self, OFF, ON};
use crate::resources::machines::{bmc, guard, label, require_unlocked};

/// Why the machine is not to be switched to `wanted` as it is now, if there is a reason.
pub fn obstacle(machine: &api::Machine, wanted: &str) -> Option<String> {
    match machine.status {
        _ if !bmc::is_real(&machine.power_type) => Some("MAAS has no BMC for it".to_owned()),
        Deployed => None,
        // On an Allocated machine, power-on would start a deployment.
        status if wanted == ON => Some(format!("it is {status}, not Deployed")),
        New | Ready | Allocated | Broken | FailedCommissioning | FailedTesting
        | FailedDeployment | FailedReleasing | FailedDiskErasing => None,
        status => Some(format!("its status is {status}")),
    }
}

/// What the state is to hold. Only a difference that an apply would act on shows as drift.
pub fn refreshed(machine: &api::Machine, stored: &str) -> String {
    let now = machine.power_state.as_str();
    let is_drift = [ON, OFF].contains(&now) && obstacle(machine, stored).is_none();
    if is_drift { now } else { stored }.to_owned()
}

/// Gives the power state afterwards, if the BMC was asked.
pub async fn converge(
    cx: &Context,
    system_id: &str,
    wanted: &str,
    stop_mode: &str,
) -> Result<Option<String>> {
    let guard = guard(cx, system_id).await?;
    let machine = guard.machine().await?;
    let leave = |reason: &str| {
        let detail = format!("{} was not powered {wanted}, because {reason}.", label(&machine));
        cx.warn(Diagnostic::warning("No power action was sent", detail).at(Power::STATE));
        Ok(None)
    };
    if let Some(reason) = obstacle(&machine, wanted) {
        return leave(&reason);
    }
    let now = match switch::query(cx, &machine).await {
        Err(error) if error.is_bmc_unreachable() && wanted == ON => {
            return leave(&format!("its power state is not known ({error})"));
        }
        answer => answer?,
    };
    if now == wanted {
        return Ok(Some(now));
    }
    // To some BMCs, power-on for a running host means a restart.
    if wanted == ON && now != OFF {
        return leave("its power state is not known");
    }
    require_unlocked(&machine)?;
    if wanted == ON {
        switch::on(cx, &guard, &machine).await?;
    } else {
        switch::off(cx, &guard, &machine, stop_mode).await?;
    }
    Ok(Some(if now == "unknown" { now } else { wanted.to_owned() }))
}
