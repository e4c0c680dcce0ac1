//! What a power configuration must satisfy.

use fleet::power;
use plugin::model::Key;

use super::Power;
use crate::prelude::*;
use crate::shared::machines::bmc;

pub fn validate(config: &Draft<Power>) -> Result<()> {
    for key in [Power::PASSWORD, Power::PASSWORD_WO] {
        config
            .get(key)
            .map_or(Ok(()), |password| bmc::check_password(password.expose()))
            .at(key)?;
    }
    let power_type = config.get(Power::POWER_TYPE).unwrap_or_default();
    let (stored, write_only) = (stored_parameters(config), write_only_parameters(config));
    let arguments = [("parameters", &stored), ("parameters_wo", &write_only)]
        .map(|(name, parameters)| (Key::<Power, ()>::new(name), parameters));
    for (argument, parameters) in arguments {
        bmc::check_parameters(&power_type, parameters).at(argument)?;
    }
    bmc::check_disjoint("parameters", &stored, &write_only).at(Power::PARAMETERS_WO)?;
    config
        .get(Power::ADDRESS)
        .map_or(Ok(()), |it| check_address(&power_type, &it))
        .at(Power::ADDRESS)?;
    let has_password = config.get(Power::PASSWORD).or(config.get(Power::PASSWORD_WO)).is_some();
    let own_arguments = [
        ("address", bmc::ADDRESS, config.get(Power::ADDRESS).is_some()),
        ("username", bmc::user_key(&power_type), config.get(Power::USERNAME).is_some()),
        ("password", bmc::password_key(&power_type), has_password),
    ];
    for (name, key, _) in own_arguments.into_iter().filter(|(.., is_set)| *is_set) {
        if power_type == bmc::MANUAL {
            let advice = format!("Manual power has no BMC, and so no {name}.");
            return Err(Diagnostic::error("Invalid power_type", advice).at(Power::POWER_TYPE));
        }
        if let Some((argument, _)) = arguments.iter().find(|(_, it)| it.0.contains_key(key)) {
            let advice =
                format!("The {name} is set twice. Take `{key}` out of `{}`.", argument.name());
            return Err(Diagnostic::error("Invalid parameters", advice).at(*argument));
        }
    }
    let (state, stop_mode) = (config.get(Power::STATE), config.get(Power::STOP_MODE));
    if state.is_some() && power_type == bmc::MANUAL {
        let advice = "MAAS cannot switch a machine that has manual power. Leave `state` unset.";
        return Err(Diagnostic::error("Invalid state", advice).at(Power::STATE));
    }
    if state == Some(Choice(PowerState::Off)) && config.is_known(Power::POWER_TYPE) {
        power::require_stop_mode(&power_type, &stop_mode.unwrap_or_default())
            .at(Power::STOP_MODE)?;
    }
    Ok(())
}

/// Every plan shows `address`, so it is no place for a secret.
fn check_address(power_type: &str, address: &str) -> Result<()> {
    if api::PowerParameters::url_without_secrets(address) == address {
        return bmc::check_address(power_type, address);
    }
    let advice = "The address holds a password or a query, which plans and the state would show. \
                  Use `password_wo`, or give the whole address as `power_address` in \
                  `parameters_wo`.";
    Err(Diagnostic::error("Invalid BMC address", advice))
}

fn stored_parameters(config: &Draft<Power>) -> api::PowerParameters {
    config.get(Power::PARAMETERS).into_iter().flatten().collect()
}

pub fn write_only_parameters(config: &Draft<Power>) -> api::PowerParameters {
    let given = config.get(Power::PARAMETERS_WO).unwrap_or_default();
    given.iter().map(|(key, text)| (key, text.expose())).collect()
}
