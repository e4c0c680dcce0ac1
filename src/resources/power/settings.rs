//! Applies the BMC settings, and words what came of trying them.

use fleet::MachineGuard;
use fleet::bmc::{Change, ChangeError, Changed, FALLBACK_TAG, Occasion, Stage, Verdict};
use fleet::commissioning;

use super::{ObservedPower, Power};
use crate::prelude::*;
use crate::shared::machines::{bmc, label};

pub async fn apply(
    cx: &Context,
    guard: &mut MachineGuard,
    want: &Power,
    occasion: Occasion,
) -> Result<ObservedPower> {
    bmc::undo_trials(cx, guard).await?;
    let before = guard.machine().await?;
    let needs_bmc =
        want.state.is_some() || (want.commission && commissioning::is_unfinished(&before));
    let change =
        Change { wanted: want.bmc(), occasion, needs_bmc, falls_back: want.fallback_to_manual };
    let Changed { machine, held, verdict } =
        cx.bmcs().write_and_try(guard, before, change).await.map_err(explain)?;
    let mut observed = ObservedPower::agreeing(want, machine.clone(), &held);
    match verdict {
        Verdict::NotAsked => {}
        Verdict::Answered(state) => observed.power_state = state,
        Verdict::MachineIsBroken => {
            let detail = format!(
                "{} is Broken, and MAAS would free its addresses on finding it off.",
                label(&machine)
            );
            cx.warn(Diagnostic::warning("The BMC was not tried", detail));
        }
        Verdict::FellBack(reason) => cx.warn(on_manual_power(&machine, &reason)),
        Verdict::FellBackEarlier => {
            cx.warn(on_manual_power(&machine, "an earlier run found that it does not answer"));
        }
        Verdict::Failed(error) => cx.warn(explain(error)),
    }
    Ok(observed)
}

fn explain(error: ChangeError) -> Diagnostic {
    match error.stage {
        Stage::Other => bmc::explain(error),
        Stage::Refused | Stage::Unconfirmed => bmc::explain(error).at_first_of(["parameters"]),
        Stage::Probe => bmc::explain(error).at(Power::ADDRESS),
    }
}

fn on_manual_power(machine: &api::Machine, reason: &str) -> Diagnostic {
    let detail = format!(
        "{} has manual power instead of its BMC: {}. To try the BMC again, change a setting or \
         take the tag {FALLBACK_TAG} off the machine.",
        label(machine),
        reason.trim_end_matches('.')
    );
    Diagnostic::warning("The BMC does not answer", detail).at(Power::ADDRESS)
}
