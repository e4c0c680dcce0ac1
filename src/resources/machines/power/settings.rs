//! Gives MAAS new BMC settings, tries them, and takes them back if the BMC does not answer.

use std::sync::Arc;
use std::time::Duration;

use super::{Power, Seen};
use crate::fleet::{MachineGuard, Note};
use crate::maas::Status;
use crate::prelude::*;
use crate::resources::machines::bmc::{self, Bmc, MANUAL};
use crate::resources::machines::{label, require_unlocked, switch, tags};

/// Tells a fallback from manual power that somebody chose, even to a run without the state.
const FALLBACK_TAG: &str = "manual-power-fallback";
const FALLBACK_COMMENT: &str = "The BMC did not answer, so Terraform set manual power.";
const JOURNAL: &str = "first-bmc";
const UNDO_TIME: Duration = Duration::from_secs(120);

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
) -> Result<Seen> {
    let before = guard.machine().await?;
    // Once MAAS has the settings, only a note tells the next run that there were none before.
    let journal = cx.journal(JOURNAL).ok().map(|journal| journal.under(guard.system_id()));
    let left = journal.as_ref().and_then(|journal| journal.resume::<()>(|()| true));
    let is_resumed = left.is_some();
    let is_first = want.fallback_to_manual && !bmc::is_real(&before.power_type);
    let note = left.or_else(|| journal.filter(|_| is_first)?.begin(()).ok());
    let outcome = try_out(cx, guard, before, want, occasion, is_resumed).await;
    note.into_iter().for_each(Note::finish);
    outcome
}

/// `is_resumed` says that a run was killed while it gave the machine its first BMC.
async fn try_out(
    cx: &Context,
    guard: &mut MachineGuard,
    before: Arc<api::Machine>,
    want: &Power,
    occasion: Occasion,
    is_resumed: bool,
) -> Result<Seen> {
    let (earlier, wanted) = (Bmc::held(guard, &before).await?, want.bmc());
    let may_fall_back = want.fallback_to_manual && bmc::is_real(&want.power_type);
    if occasion == Occasion::Takeover && may_fall_back && has_fallen_back(&before) {
        cx.warn(on_manual_power(&before, "an earlier run found that it does not answer"));
        return Ok(Seen::agreeing(want, before, &earlier));
    }
    let is_in_place = earlier.lacks(&wanted).is_empty();
    // A run that was killed may have left settings in place that it had yet to try.
    let is_untried =
        is_resumed || (occasion != Occasion::Change && before.power_state == "unknown");
    if occasion == Occasion::Unchanged || (is_in_place && !is_untried && !is_tagged(&before)) {
        return Ok(Seen::agreeing(want, before, &earlier));
    }
    let had_no_bmc = !bmc::is_real(&earlier.power_type)
        || (is_in_place && is_untried && (is_resumed || occasion == Occasion::Create));
    let outcome = attempt(cx, guard, &before, &wanted, is_in_place).await;
    let error = match outcome {
        Ok((machine, held, answer)) => {
            if is_tagged(&machine) {
                tags::remove(cx, &machine.system_id, FALLBACK_TAG).await?;
            }
            let mut seen = Seen::agreeing(want, machine, &held);
            seen.power_state = answer.unwrap_or(seen.power_state);
            return Ok(seen);
        }
        Err(Failure::Refused(error)) => return Err(error),
        Err(Failure::Silent(reason)) if may_fall_back && had_no_bmc => {
            let machine = fall_back(cx, guard).await?;
            cx.warn(on_manual_power(&machine, &reason));
            let manual = Bmc { power_type: MANUAL.to_owned(), ..Bmc::default() };
            return Ok(Seen::agreeing(want, machine, &manual));
        }
        Err(Failure::Silent(reason)) => silent(&before, &reason),
        Err(Failure::Unconfirmed(error)) => error,
    };
    if is_in_place {
        cx.warn(error.note("MAAS had these settings already, and keeps them."));
        return Ok(Seen::agreeing(want, before, &earlier));
    }
    Err(error.note(put_back(guard, &earlier).await))
}

enum Failure {
    /// Nothing was changed.
    Refused(Diagnostic),
    /// MAAS has the settings, and the BMC does not answer to them.
    Silent(String),
    /// MAAS may have the settings, but they could not be checked or tried.
    Unconfirmed(Diagnostic),
}

/// Gives the machine and its settings afterwards, and the BMC's answer if it was asked.
async fn attempt(
    cx: &Context,
    guard: &MachineGuard,
    before: &Arc<api::Machine>,
    wanted: &Bmc,
    is_in_place: bool,
) -> Result<(Arc<api::Machine>, Bmc, Option<String>), Failure> {
    let mut machine = before.clone();
    if !is_in_place {
        require_unlocked(before).map_err(Failure::Refused)?;
        machine = guard.update(&wanted.add_to(Default::default())).await.map_err(|error| {
            let is_unclear = error.maas().is_some_and(api::Error::is_unclear);
            let error = Diagnostic::from(error).suspecting(["parameters"]);
            if is_unclear { Failure::Unconfirmed(error) } else { Failure::Refused(error) }
        })?;
    }
    let held = Bmc::held(guard, &machine).await.map_err(Failure::Unconfirmed)?;
    held.confirm(wanted).map_err(Failure::Unconfirmed)?;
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
    match switch::query(cx, &machine).await {
        Ok(answer) => Ok((machine, held, Some(answer))),
        Err(api::Error::BmcUnreachable { reason }) => Err(Failure::Silent(reason)),
        Err(error) => Err(Failure::Unconfirmed(error.into())),
    }
}

/// Goes on after an interruption, which would otherwise leave settings that do not work.
async fn fall_back(cx: &Context, guard: &mut MachineGuard) -> Result<Arc<api::Machine>> {
    guard.detach(UNDO_TIME);
    tags::add(&cx.detached(UNDO_TIME), guard.system_id(), FALLBACK_TAG, FALLBACK_COMMENT).await?;
    let manual = api::MachineParams { power_type: Some(MANUAL.to_owned()), ..Default::default() };
    Ok(guard.update(&manual).await?)
}

/// Says how it went. Goes on after an interruption, since only this process has the earlier secret.
async fn put_back(guard: &mut MachineGuard, earlier: &Bmc) -> String {
    guard.detach(UNDO_TIME);
    // MAAS lets only one machine have a power type that was cleared.
    let manual = Bmc { power_type: MANUAL.to_owned(), ..Bmc::default() };
    let (earlier, done) = match earlier.power_type.as_str() {
        "" => (&manual, "The machine had no power type, and now has manual power."),
        _ => (earlier, "The earlier power settings were put back."),
    };
    let restore = async {
        let mut params = earlier.add_to(Default::default());
        let machine = match guard.update(&params).await {
            // They were stored without MAAS's checks, and go back the same way.
            Err(error) if error.maas().is_some_and(|error| !error.problems().is_empty()) => {
                params.power_parameters_skip_check = Some(true);
                guard.update(&params).await?
            }
            updated => updated?,
        };
        Bmc::held(guard, &machine).await?.confirm(earlier)
    };
    match restore.await {
        Ok(()) => done.to_owned(),
        Err(cause) => {
            format!("The earlier power settings could not be put back; set them again. {cause}")
        }
    }
}

fn silent(machine: &api::Machine, reason: &str) -> Diagnostic {
    let detail = format!(
        "MAAS tried the BMC of {}: {}. Check the address and the credentials, and that a rack \
         controller can reach it.",
        label(machine),
        reason.trim_end_matches('.')
    );
    Diagnostic::error("The BMC does not answer", detail).at(Power::ADDRESS)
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
