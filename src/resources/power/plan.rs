//! What the plan of a `maas_power` shows, and warns of.

use super::Power;
use super::validate::write_only_parameters;
use crate::prelude::*;
use crate::shared::machines::bmc::Bmc;
use crate::shared::machines::{
    bmc, commissioning_warning, label, planned_machine, require_unlocked,
};
use fleet::{commissioning, power};
use maas::Status;
use plugin::Value;
use plugin::model::Key;

/// The arguments whose change has the settings compared with MAAS's, and sent if they differ.
pub const SETTINGS: [Key<Power, ()>; 8] = [
    Key::new(Power::POWER_TYPE.name()),
    Key::new(Power::ADDRESS.name()),
    Key::new(Power::USERNAME.name()),
    Key::new(Power::PASSWORD.name()),
    Key::new(Power::PASSWORD_WO.name()),
    Key::new(Power::PASSWORD_WO_VERSION.name()),
    Key::new(Power::PARAMETERS.name()),
    Key::new(Power::FALLBACK_TO_MANUAL.name()),
];

/// Whether there are write-only settings in use that no other change sends along.
fn has_unsent_secrets(plan: &Plan<Power>) -> bool {
    let (config, Some(prior)) = (&plan.config, &plan.prior) else { return false };
    let has_fallen_back = prior.effective_power_type.known() != Some(&prior.power_type);
    (config.is_set(Power::PASSWORD_WO) || config.is_set(Power::PARAMETERS_WO))
        && !has_fallen_back
        && !SETTINGS.iter().any(|key| plan.has(*key))
}

/// Whether the update has to compare the write-only settings with MAAS's.
async fn resends(cx: &Context, plan: &Plan<Power>) -> Result<bool> {
    let (config, Some(prior)) = (&plan.config, &plan.prior) else { return Ok(false) };
    if !has_unsent_secrets(plan) {
        return Ok(false);
    }
    // An edit window hides the settings until the apply has closed it.
    if plan.is_resumed()
        || !config.is_known(Power::PASSWORD_WO)
        || !config.is_known(Power::PARAMETERS_WO)
    {
        return Ok(true);
    }
    let machine = cx.machines().get(&prior.id.get()?).await?;
    let Some(machine) = machine.filter(|it| !cx.windows().is_left_open(it)) else {
        return Ok(false);
    };
    let held = Bmc::cached(cx, &machine).await?;
    Ok(held.lacks_secrets(
        write_only_parameters(config),
        config.get(Power::PASSWORD_WO).as_ref().map(Secret::expose),
    ))
}

/// Whether the state still has an address or a user that `parameters_wo` has taken over.
fn shows_write_only(plan: &Plan<Power>) -> bool {
    let given = write_only_parameters(&plan.config).0;
    plan.prior.as_ref().is_some_and(|prior| {
        (prior.address.is_some() && given.contains_key(bmc::ADDRESS))
            || (prior.username.is_some() && given.contains_key(bmc::user_key(&prior.power_type)))
    })
}

pub async fn adjust(cx: &Context, plan: &mut Plan<Power>) -> Result<()> {
    plan.follow_name(Power::MACHINE, Power::ID);
    if plan.replaces() {
        return Ok(());
    }
    let resends = resends(cx, plan).await.at(Power::PASSWORD_WO)?;
    adjust_values(plan, resends);
    if plan.acts() {
        warn(cx, plan).await;
    }
    Ok(())
}

/// Only the apply can compare the write-only settings. It drops the update if they are the same.
pub fn adjust_offline(plan: &mut Plan<Power>) {
    adjust_values(plan, has_unsent_secrets(plan));
}

fn adjust_values(plan: &mut Plan<Power>, resends: bool) {
    // Kept as they were, these would leave a secret in the state, or show drift of what is unset.
    plan.set(Power::PASSWORD, Value::Null);
    plan.set(Power::PARAMETERS, Value::Null);
    plan.set(Power::STATE, Value::Null);
    let changes_settings = SETTINGS.iter().any(|key| plan.has(*key));
    if resends || shows_write_only(plan) {
        plan.resend(Power::PASSWORD_WO);
    }
    if !plan.acts() {
        return;
    }
    // Terraform plans an update only if it sees a difference, which pending work is already.
    let changes_secrets = plan.has(Power::PASSWORD_WO) && !plan.is_resumed();
    let commissions = plan.config.get(Power::COMMISSION) != Some(false);
    if changes_settings {
        plan.recompute(Power::EFFECTIVE_POWER_TYPE);
    }
    if changes_settings || changes_secrets {
        // They are read from MAAS if unset, unless `parameters_wo` sets them.
        let (is_known, given) =
            (plan.config.is_known(Power::PARAMETERS_WO), write_only_parameters(&plan.config));
        let user_key = bmc::user_key(&plan.config.get(Power::POWER_TYPE).unwrap_or_default());
        for (key, attribute) in [(bmc::ADDRESS, Power::ADDRESS), (user_key, Power::USERNAME)] {
            if !is_known || given.0.contains_key(key) {
                plan.recompute(attribute);
            }
        }
    }
    if changes_settings || changes_secrets || commissions || plan.has(Power::STATE) {
        plan.recompute(Power::POWER_STATE);
    }
}

/// The diff of a create does not show the working BMC that it replaces.
async fn warn_of_takeover(cx: &Context, plan: &Plan<Power>, machine: &api::Machine) {
    let Some(want) = plan.config.known_part().filter(|_| bmc::is_real(&machine.power_type)) else {
        return;
    };
    let (Ok(held), wanted) = (bmc::Bmc::cached(cx, machine).await, want.bmc()) else { return };
    let line = |key: &str| match key {
        "power_type" => format!("\n  {key} = {:?} -> {:?}", held.power_type, wanted.power_type),
        _ if api::PowerParameters::is_secret(key) || want.is_write_only(key) => {
            format!("\n  {key} = (sensitive)")
        }
        _ => format!("\n  {key} = {:?} -> {:?}", held.shown(key), wanted.shown(key)),
    };
    let lines: String = held.lacks(&wanted).into_iter().map(line).collect();
    if !lines.is_empty() {
        let name = label(machine);
        let detail = format!("{name} has power settings already. The apply changes:{lines}");
        cx.warn(Diagnostic::warning(format!("This takes over the power of {name}"), detail));
    }
}

async fn warn(cx: &Context, plan: &Plan<Power>) {
    let Some(machine) = planned_machine(cx, plan.planned.get(Power::MACHINE)).await else { return };
    let commissions = plan.config.get(Power::COMMISSION) != Some(false);
    if plan.prior.is_none() {
        warn_of_takeover(cx, plan, &machine).await;
    }
    // During the apply it would come too late, and mostly be about a machine that was just registered.
    if commissions && commissioning::is_due(machine.status) && !cx.is_applying() {
        cx.warn(commissioning_warning(&machine).at(Power::COMMISSION));
    }
    let wanted = plan.config.get(Power::STATE).map(|it| it.0).filter(|_| plan.has(Power::STATE));
    // Another status is no cause for a warning, since this very plan may deploy the machine.
    let switches =
        wanted.filter(|it| *it != machine.power_state && power::allows(machine.status, *it));
    // With a power state that is not known, the host is most likely running already.
    if let Some(wanted) = switches
        .filter(|wanted| *wanted == PowerState::Off || machine.power_state == PowerState::Off)
    {
        let verdict = cx.power().require_switchable(&machine, wanted).await.at(Power::STATE);
        if warn_if_refused(cx, verdict).is_some()
            && wanted == PowerState::Off
            && machine.status == Status::Deployed
        {
            let detail = format!("{} is Deployed, and the apply powers it off.", label(&machine));
            let warning = Diagnostic::warning("A running machine is powered off", detail);
            cx.warn(warning.at(Power::STATE));
        }
    } else if surely_writes(plan, &machine) {
        warn_if_refused(cx, require_unlocked(&machine));
    }
}

/// Whether the apply writes to the machine. Arguments that a takeover or an import may only record
/// do not count, since a lock does not stop those.
fn surely_writes(plan: &Plan<Power>, machine: &api::Machine) -> bool {
    let Some(prior) = &plan.prior else {
        return plan.config.get(Power::POWER_TYPE).is_some_and(|it| it != machine.power_type);
    };
    plan.has(Power::POWER_TYPE)
        || plan.has(Power::ADDRESS)
        || plan.has(Power::USERNAME)
        || (plan.has(Power::PASSWORD) && prior.password.is_some())
        || (plan.has(Power::PARAMETERS) && prior.parameters.is_some())
}
