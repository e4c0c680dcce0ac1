//! The records of allocations whose create has ended, by a kill or otherwise.

use std::time::Duration;

use super::allocated::AllocatedMachine;
use super::intent::{Allocation, Stage, claim};
use super::{Instance, describe, import_block};
use crate::prelude::*;
use fleet::{Left, Life};

/// After this long, a request that a killed run sent can no longer take effect.
const IN_FLIGHT: Duration = Duration::from_secs(15 * 60);

/// Keeps other creates from the machine of an instance that is in the state. Says whether that is
/// in time: a create that lost MAAS could not close its record, and another may have taken it since.
pub async fn secure(cx: &Context, instance: &Instance) -> Result<bool> {
    if cx.holds(&claim(None)) {
        return keep(cx).await;
    }
    forget(cx, instance).await.map(|()| true)
}

/// The record stays until the destroy, since the result of a refresh may never be stored.
async fn keep(cx: &Context) -> Result<bool> {
    let is_own = |left: &Left<Allocation>| cx.holds(&claim(Some(&left.work.holder)));
    let Some(left) = cx.recovery().left(None).await?.into_iter().find(is_own) else {
        return Ok(false);
    };
    if left.work.stage == Stage::Kept {
        return Ok(true);
    }
    let Some(mut record) = cx
        .recovery()
        .resume(Some(&left.topic), |it: &Allocation| it.holder == left.work.holder)
        .await?
    else {
        let detail = "Another run is working on the record of this instance's machine. Try again.";
        return Err(Diagnostic::error("The machine may be changing hands", detail));
    };
    record.update(cx, |it| it.stage = Stage::Kept).await?;
    Ok(true)
}

/// Drops the record of an instance's machine, which came by a create or by an import.
pub async fn forget(cx: &Fleet, instance: &Instance) -> Result<()> {
    for left in cx.recovery().left::<Allocation>(None).await? {
        let is_it = match instance.agent_name.known() {
            Some(agent_name) => *agent_name == left.work.agent_name,
            None if left.life == Life::Alive || left.work.stage == Stage::Kept => false,
            None => {
                let (agent_name, id) = (&left.work.agent_name, instance.id.get()?);
                !cx.maas().machines().held_by(agent_name, Some(&id)).await?.is_empty()
            }
        };
        if is_it {
            cx.recovery().discard(&left).await?;
        }
    }
    Ok(())
}

/// Drops the records of dead runs that hold no machine, and can no longer get one.
pub async fn tidy(cx: &Fleet) -> Result<()> {
    for left in cx.recovery().left_by_the_dead::<Allocation>().await? {
        let age = cx.maas().now().duration_since(left.work.began).unwrap_or_default();
        if age > IN_FLIGHT
            && left.work.machine(cx).await?.is_none()
            && left.work.half_released(cx).await?.is_none()
        {
            cx.recovery().discard(&left).await?;
        }
    }
    Ok(())
}

/// A warning for each machine that a killed run left outside the state.
pub async fn leaks(cx: &Fleet) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    for Left { work: record, .. } in cx.recovery().left_by_the_dead::<Allocation>().await? {
        if record.stage == Stage::Kept {
            continue;
        }
        if let Some(AllocatedMachine { machine, .. }) = record.half_released(cx).await? {
            let detail = format!(
                "An earlier run ended while it gave back {}, which is {}. The instance finishes \
                 that if its arguments are the same as then. If they have changed, check the \
                 machine's links and release it in MAAS.",
                describe(&machine),
                machine.status,
            );
            warnings.push(Diagnostic::warning("A killed run left a machine unreleased", detail));
        } else if let Some(machine) = record.machine(cx).await? {
            // A refresh in this very plan is likely to find it in the state.
            if record.stage == Stage::Returned {
                continue;
            }
            let detail = format!(
                "An earlier run allocated {}, which is {}, and ended before it was in the state. \
                 The instance takes it over if its arguments are the same as then. If they have \
                 changed, release the machine in MAAS, or import it once it is Deployed:\n\n{}",
                describe(&machine),
                machine.status,
                import_block(&machine),
            );
            warnings.push(Diagnostic::warning("A killed run left a machine allocated", detail));
        }
    }
    Ok(warnings)
}
