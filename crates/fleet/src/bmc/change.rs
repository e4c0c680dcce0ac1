//! Gives MAAS new BMC settings, and takes them back if they are not stored or do not work.

use std::sync::Arc;

use maas::{Machine, MachineParams, PowerState, Status};

use super::store::UNDO_TIME;
use super::trial::Trial;
use super::{Bmc, BmcError, Bmcs, ChangeError, MANUAL, PutBack, Stage, is_real};
use crate::{MachineGuard, Result, require_unlocked};

/// Tells a fallback from manual power that somebody chose, even to a run without the state.
pub const FALLBACK_TAG: &str = "manual-power-fallback";
const FALLBACK_COMMENT: &str = "The BMC did not answer, so Terraform set manual power.";

/// Why settings are applied. It decides whether those that MAAS has already are tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The plan changes no setting, so none is sent.
    Unchanged,
    Create,
    /// A create or an update that accepts an earlier run's fallback.
    Takeover,
    Change,
}

pub struct Change {
    pub wanted: Bmc,
    pub occasion: Occasion,
    /// Whether the caller goes on to use the BMC, so that one which does not work is an error.
    pub needs_bmc: bool,
    /// Whether a machine that had no BMC gets manual power if the new one is silent.
    pub falls_back: bool,
}

/// A machine and its settings after a change.
pub struct Changed {
    pub machine: Arc<Machine>,
    pub held: Bmc,
    pub verdict: Verdict,
}

/// What is known of whether the settings work.
pub enum Verdict {
    /// There was no reason to ask the BMC.
    NotAsked,
    /// It was not asked, since MAAS frees the addresses of a Broken machine that it finds off.
    MachineIsBroken,
    Answered(PowerState),
    /// It was silent for this reason, and the machine now has manual power.
    FellBack(String),
    FellBackEarlier,
    /// The settings do not work, but MAAS had them before and the caller does not need them.
    Failed(ChangeError),
}

pub fn has_fallen_back(machine: &Machine) -> bool {
    machine.power_type == MANUAL && is_tagged(machine)
}

fn is_tagged(machine: &Machine) -> bool {
    machine.tag_names.iter().any(|name| name == FALLBACK_TAG)
}

impl Bmcs<'_> {
    /// Writes `wanted` over `held` along with the rest of `params`, and does not ask the BMC.
    /// Gives the machine and its settings afterwards.
    pub async fn write(
        self,
        guard: &mut MachineGuard,
        machine: &Machine,
        (held, wanted): (&Bmc, &Bmc),
        params: MachineParams,
    ) -> Result<(Arc<Machine>, Bmc), ChangeError> {
        require_unlocked(machine)?;
        // Such a move passes through manual power. Any other change is one request.
        let trial = match held.is_left_by(wanted) {
            true => Some(Trial::begin(self.fleet, machine, held, wanted).await?),
            false => None,
        };
        match held.replace(guard, wanted, params).await {
            Err(error) if error.stage == Stage::Unconfirmed && trial.is_some() => {
                let put_back = held.put_back(guard, trial).await;
                Err(ChangeError { put_back: Some(put_back.into()), ..error })
            }
            outcome => {
                Trial::end(trial).await?;
                outcome
            }
        }
    }

    /// Writes the settings that `before` lacks, and asks the BMC with them once.
    pub async fn write_and_try(
        self,
        guard: &mut MachineGuard,
        before: Arc<Machine>,
        Change { wanted, occasion, needs_bmc, falls_back }: Change,
    ) -> Result<Changed, ChangeError> {
        let earlier = Bmc::held(guard, &before).await?;
        let unchanged =
            |verdict| Ok(Changed { machine: before.clone(), held: earlier.clone(), verdict });
        let may_fall_back = falls_back && is_real(&wanted.power_type) && !needs_bmc;
        if occasion == Occasion::Takeover && may_fall_back && has_fallen_back(&before) {
            return unchanged(Verdict::FellBackEarlier);
        }
        let is_in_place = earlier.lacks(&wanted).is_empty();
        let is_untried = occasion != Occasion::Change && before.power_state == PowerState::Unknown;
        if occasion == Occasion::Unchanged || (is_in_place && !is_untried && !is_tagged(&before)) {
            return unchanged(Verdict::NotAsked);
        }
        let had_no_bmc = !is_real(&earlier.power_type)
            || (is_in_place && is_untried && occasion == Occasion::Create);
        let trial = match is_in_place {
            true => None,
            false => Some(Trial::begin(self.fleet, &before, &earlier, &wanted).await?),
        };
        let error = match self.attempt(guard, &before, &earlier, &wanted).await {
            Ok(changed) => {
                Trial::end(trial).await?;
                if is_tagged(&changed.machine) {
                    self.fleet.tags().remove(guard.system_id(), FALLBACK_TAG).await?;
                }
                return Ok(changed);
            }
            Err(error) if error.stage == Stage::Refused => {
                Trial::end(trial).await?;
                return Err(error);
            }
            Err(ChangeError { cause: BmcError::Silent { cause, .. }, .. })
                if may_fall_back && had_no_bmc =>
            {
                let machine = fall_back(guard).await?;
                Trial::end(trial).await?;
                return Ok(Changed {
                    machine,
                    held: Bmc::manual(),
                    verdict: Verdict::FellBack(cause),
                });
            }
            Err(error) => error,
        };
        let put_back =
            if is_in_place { PutBack::NotNeeded } else { earlier.put_back(guard, trial).await };
        let error = ChangeError { put_back: Some(put_back.into()), ..error };
        if is_in_place && !needs_bmc { unchanged(Verdict::Failed(error)) } else { Err(error) }
    }

    async fn attempt(
        self,
        guard: &MachineGuard,
        before: &Arc<Machine>,
        earlier: &Bmc,
        wanted: &Bmc,
    ) -> Result<Changed, ChangeError> {
        let (machine, held) = match earlier.lacks(wanted).is_empty() {
            true => (before.clone(), earlier.clone()),
            false => earlier.replace(guard, wanted, Default::default()).await?,
        };
        let verdict = if !is_real(&wanted.power_type) {
            Verdict::NotAsked
        } else if machine.status == Status::Broken {
            Verdict::MachineIsBroken
        } else {
            let answer = self.probe(&machine).await;
            Verdict::Answered(answer.map_err(|cause| ChangeError::new(Stage::Probe, cause))?)
        };
        Ok(Changed { machine, held, verdict })
    }
}

/// Goes on after an interruption, which would otherwise leave settings that do not work.
async fn fall_back(guard: &mut MachineGuard) -> Result<Arc<Machine>> {
    guard.detach(UNDO_TIME);
    guard.access.fleet.tags().add(guard.system_id(), FALLBACK_TAG, FALLBACK_COMMENT).await?;
    guard.update(&MachineParams { power_type: Some(MANUAL.to_owned()), ..Default::default() }).await
}
