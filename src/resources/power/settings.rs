//! Gives MAAS new BMC settings, tries them, and takes them back if the BMC does not answer.

use std::sync::Arc;

use super::{ObservedPower, Power};
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc, MANUAL, Trial, UNDO_TIME, Unanswered, Unstored};
use crate::shared::machines::{commissioning, label};
use fleet::MachineGuard;
use maas::Status;

/// Tells a fallback from manual power that somebody chose, even to a run without the state.
const FALLBACK_TAG: &str = "manual-power-fallback";
const FALLBACK_COMMENT: &str = "The BMC did not answer, so Terraform set manual power.";

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The plan changes no setting, so none is sent.
    Unchanged,
    Create,
    /// A create or an update that accepts an earlier run's fallback.
    Takeover,
    Change,
}

pub fn has_fallen_back(machine: &api::Machine) -> bool {
    machine.power_type == MANUAL && is_tagged(machine)
}

fn is_tagged(machine: &api::Machine) -> bool {
    machine.tag_names.iter().any(|name| name == FALLBACK_TAG)
}

pub async fn converge(
    cx: &Context,
    guard: &mut MachineGuard,
    want: &Power,
    occasion: Occasion,
) -> Result<ObservedPower> {
    Trial::undo_on(cx, guard).await?;
    let before = guard.machine().await?;
    let (earlier, wanted) = (Bmc::held(guard, &before).await?, want.bmc());
    let needs_bmc =
        want.state.is_some() || (want.commission && commissioning::is_unfinished(&before));
    let may_fall_back = want.fallback_to_manual && bmc::is_real(&want.power_type) && !needs_bmc;
    if occasion == Occasion::Takeover && may_fall_back && has_fallen_back(&before) {
        cx.warn(on_manual_power(&before, "an earlier run found that it does not answer"));
        return Ok(ObservedPower::agreeing(want, before, &earlier));
    }
    let is_in_place = earlier.lacks(&wanted).is_empty();
    let is_untried = occasion != Occasion::Change && before.power_state == PowerState::Unknown;
    if occasion == Occasion::Unchanged || (is_in_place && !is_untried && !is_tagged(&before)) {
        return Ok(ObservedPower::agreeing(want, before, &earlier));
    }
    let had_no_bmc = !bmc::is_real(&earlier.power_type)
        || (is_in_place && is_untried && occasion == Occasion::Create);
    let trial = match is_in_place {
        true => None,
        false => Some(Trial::begin(cx, &before, &earlier, &wanted).await?),
    };
    let outcome = attempt(cx, guard, &before, &earlier, &wanted).await;
    let error = match outcome {
        Ok((machine, held, answer)) => {
            Trial::end(trial).await?;
            if is_tagged(&machine) {
                cx.tags().remove(&machine.system_id, FALLBACK_TAG).await?;
            }
            let mut seen = ObservedPower::agreeing(want, machine, &held);
            seen.power_state = answer.unwrap_or(seen.power_state);
            return Ok(seen);
        }
        Err(Failure::Refused(error)) => return Trial::end(trial).await.and(Err(error)),
        Err(Failure::Silent(reason)) if may_fall_back && had_no_bmc => {
            let machine = fall_back(cx, guard).await?;
            Trial::end(trial).await?;
            cx.warn(on_manual_power(&machine, &reason));
            return Ok(ObservedPower::agreeing(want, machine, &Bmc::manual()));
        }
        Err(Failure::Silent(reason)) => {
            Unanswered::Silent(reason).about(&before).at(Power::ADDRESS)
        }
        Err(Failure::Unconfirmed(error)) => error,
    };
    if is_in_place {
        let error = error.note("MAAS had these settings already, and keeps them.");
        if needs_bmc {
            return Err(error);
        }
        cx.warn(error);
        return Ok(ObservedPower::agreeing(want, before, &earlier));
    }
    Err(error.note(earlier.put_back(guard, trial).await))
}

enum Failure {
    /// Nothing was changed.
    Refused(Diagnostic),
    /// MAAS has the settings, and nothing answers at their address.
    Silent(String),
    /// MAAS may have the settings, but they could not be checked, or do not work.
    Unconfirmed(Diagnostic),
}

/// Gives the machine and its settings afterwards, and the BMC's answer if it was asked.
async fn attempt(
    cx: &Context,
    guard: &MachineGuard,
    before: &Arc<api::Machine>,
    earlier: &Bmc,
    wanted: &Bmc,
) -> Result<(Arc<api::Machine>, Bmc, Option<PowerState>), Failure> {
    let (mut machine, mut held) = (before.clone(), earlier.clone());
    if !earlier.lacks(wanted).is_empty() {
        let replaced = earlier.replace(guard, wanted, Default::default()).await;
        (machine, held) = replaced.map_err(|unstored| match unstored {
            Unstored::Refused(error) => Failure::Refused(error.at_first_of(["parameters"])),
            Unstored::Unconfirmed(error) => Failure::Unconfirmed(error.at_first_of(["parameters"])),
        })?;
    }
    if !bmc::is_real(&wanted.power_type) {
        return Ok((machine, held, None));
    }
    if machine.status == Status::Broken {
        let detail = format!(
            "{} is Broken, and MAAS would free its addresses on finding it off.",
            label(&machine)
        );
        cx.warn(Diagnostic::warning("The BMC was not tried", detail));
        return Ok((machine, held, None));
    }
    match bmc::probe(cx, &machine).await {
        Ok(answer) => Ok((machine, held, Some(answer))),
        Err(Unanswered::Silent(reason)) => Err(Failure::Silent(reason)),
        Err(Unanswered::Failed(error)) => Err(Failure::Unconfirmed(error.at(Power::ADDRESS))),
    }
}

/// Goes on after an interruption, which would otherwise leave settings that do not work.
async fn fall_back(cx: &Context, guard: &mut MachineGuard) -> Result<Arc<api::Machine>> {
    guard.detach(UNDO_TIME);
    cx.detached(UNDO_TIME).tags().add(guard.system_id(), FALLBACK_TAG, FALLBACK_COMMENT).await?;
    let manual = api::MachineParams { power_type: Some(MANUAL.to_owned()), ..Default::default() };
    Ok(guard.update(&manual).await?)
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
