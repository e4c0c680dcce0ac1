//! The write-only power settings: checks them, and plans them by comparing with MAAS's.

use super::spellings::AsParameters as _;
use super::{COMMISSIONING_OWED, Machine, observed};
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc};
use plugin::model::Key;

/// The engine's attribute for work that is left. Nothing depends on it, so it can be unknown.
const PENDING: Key<Machine, ()> = Key::new("pending");

pub fn validate(config: &Draft<Machine>) -> Result<()> {
    let power_type = config.get(Machine::POWER_TYPE).unwrap_or_default();
    let arguments = [Machine::POWER_PARAMETERS, Machine::POWER_PARAMETERS_WO];
    let [stored, write_only] =
        arguments.map(|key| config.get(key).map(|json| json.parameters()).unwrap_or_default());
    let password_key = bmc::password_key(&power_type);
    let password = config.get(Machine::POWER_PASSWORD_WO);
    for (key, parameters) in arguments.into_iter().zip([&stored, &write_only]) {
        bmc::check_parameters(&power_type, parameters).at(key)?;
        if password.is_some() && parameters.text(password_key).is_some() {
            let advice =
                format!("`{}` has a password too. Remove its `{password_key}`.", key.name());
            return Err(Diagnostic::error("Two passwords", advice).at(Machine::POWER_PASSWORD_WO));
        }
    }
    bmc::check_disjoint("power_parameters", &stored, &write_only)
        .at(Machine::POWER_PARAMETERS_WO)?;
    password.map_or(Ok(()), |it| bmc::check_password(it.expose())).at(Machine::POWER_PASSWORD_WO)
}

pub fn are_set(config: &Draft<Machine>) -> bool {
    config.is_set(Machine::POWER_PASSWORD_WO) || config.is_set(Machine::POWER_PARAMETERS_WO)
}

pub async fn plan(cx: &Context, plan: &mut Plan<Machine>) -> Result<()> {
    let config = &plan.config;
    if !are_set(config) {
        return Ok(());
    }
    // Commissioning may be replacing the account at this moment.
    if cx.recall::<bool>(COMMISSIONING_OWED).is_some() {
        return Ok(());
    }
    // The plan made during apply may compare what this one cannot, and must not show more.
    let is_left_to_apply = plan.is_resumed()
        || plan.has(Machine::POWER_TYPE)
        || plan.has(Machine::POWER_PARAMETERS)
        || plan.has(Machine::POWER_PASSWORD_WO_VERSION)
        || !config.is_known(Machine::POWER_PASSWORD_WO)
        || !config.is_known(Machine::POWER_PARAMETERS_WO);
    if is_left_to_apply || differ(cx, plan).await.at(Machine::POWER_PASSWORD_WO)? {
        resend(plan);
    }
    Ok(())
}

pub fn resend(plan: &mut Plan<Machine>) {
    plan.resend(Machine::POWER_PASSWORD_WO);
    // Terraform plans an update only if it sees a difference, which pending work is already.
    if !plan.is_resumed() {
        plan.recompute(PENDING);
    }
}

async fn differ(cx: &Context, plan: &Plan<Machine>) -> Result<bool> {
    let Some(prior) = &plan.prior else { return Ok(false) };
    let machine = cx.machines().get(&prior.id.get()?).await?;
    let Some(machine) = machine.filter(|it| !cx.windows().is_left_open(it)) else {
        return Ok(false);
    };
    let (held, config) = (Bmc::cached(cx, &machine).await?, &plan.config);
    let parameters = config.get(Machine::POWER_PARAMETERS_WO).map(|json| json.parameters());
    let password = config.get(Machine::POWER_PASSWORD_WO);
    Ok(held.lacks_secrets(parameters.unwrap_or_default(), password.as_ref().map(Secret::expose))
        && !observed::is_rewritten(cx, prior, &held))
}
