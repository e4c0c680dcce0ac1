//! What a power configuration must satisfy, and what its plan shows.

use super::{Power, state};
use crate::maas::Status;
use crate::plugin::Value;
use crate::plugin::model::Key;
use crate::prelude::*;
use crate::resources::machines::switch::OFF;
use crate::resources::machines::{bmc, commissioning, foreseen, label, require_unlocked};

/// The arguments whose change has the settings compared with MAAS's, and sent if they differ.
pub const SETTINGS: [Key<Power, ()>; 7] = [
    Key::new(Power::POWER_TYPE.name()),
    Key::new(Power::ADDRESS.name()),
    Key::new(Power::USERNAME.name()),
    Key::new(Power::PASSWORD.name()),
    Key::new(Power::PASSWORD_WO_VERSION.name()),
    Key::new(Power::PARAMETERS.name()),
    Key::new(Power::FALLBACK_TO_MANUAL.name()),
];

pub fn validate(config: &Draft<Power>) -> Result<()> {
    for key in [Power::PASSWORD, Power::PASSWORD_WO] {
        config
            .get(key)
            .map_or(Ok(()), |password| bmc::check_password(password.expose()))
            .at(key)?;
    }
    let power_type = config.get(Power::POWER_TYPE).unwrap_or_default();
    let parameters = config.get(Power::PARAMETERS).unwrap_or_default();
    let has_password = config.get(Power::PASSWORD).or(config.get(Power::PASSWORD_WO)).is_some();
    let own_arguments = [
        ("address", bmc::ADDRESS, config.get(Power::ADDRESS).is_some()),
        ("username", bmc::USER, config.get(Power::USERNAME).is_some()),
        ("password", bmc::password_key(&power_type), has_password),
    ];
    for (name, key, _) in own_arguments.into_iter().filter(|(.., is_set)| *is_set) {
        if power_type == bmc::MANUAL {
            let advice = format!("Manual power has no BMC, and so no {name}.");
            return Err(Diagnostic::error("Invalid power_type", advice).at(Power::POWER_TYPE));
        }
        if parameters.contains_key(key) {
            let advice = format!("The {name} is set twice. Take `{key}` out of `parameters`.");
            return Err(Diagnostic::error("Invalid parameters", advice).at(Power::PARAMETERS));
        }
    }
    Ok(())
}

pub async fn adjust(cx: &Context, plan: &mut Plan<Power>) {
    // Kept as they were, these would leave a secret in the state, or show drift of what is unset.
    plan.set(Power::PASSWORD, Value::Null);
    plan.set(Power::PARAMETERS, Value::Null);
    plan.set(Power::STATE, Value::Null);
    if !plan.acts() {
        return;
    }
    let changes_settings = SETTINGS.iter().any(|key| plan.has(*key));
    let commissions = plan.config.get(Power::COMMISSION) != Some(false);
    if changes_settings {
        plan.recompute(Power::EFFECTIVE_POWER_TYPE);
    }
    if changes_settings || commissions || plan.has(Power::STATE) {
        plan.recompute(Power::POWER_STATE);
    }
    let Some(machine) = foreseen(cx, plan.planned.get(Power::MACHINE)).await else { return };
    if commissions && commissioning::is_due(machine.status) {
        cx.warn(commissioning::foreseen(&machine).at(Power::COMMISSION));
    }
    let wanted = plan.config.get(Power::STATE).filter(|_| plan.has(Power::STATE));
    let switches = wanted.filter(|wanted| {
        *wanted != machine.power_state && state::obstacle(&machine, wanted).is_none()
    });
    if switches.as_deref() == Some(OFF) && machine.status == Status::Deployed {
        let detail = format!("{} is Deployed, and the apply powers it off.", label(&machine));
        cx.warn(Diagnostic::warning("A running machine is powered off", detail).at(Power::STATE));
    }
    if surely_writes(plan, &machine) || switches.is_some() {
        foresee(cx, require_unlocked(&machine));
    }
}

/// Leaves out what a takeover or an import may only record, which a lock does not stand in the way of.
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
