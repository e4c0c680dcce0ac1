//! The Terraform side of power settings: checks on their configuration, and their diagnostics.

use fleet::bmc::ChangeError;
pub use fleet::bmc::{
    ADDRESS, Bmc, MANUAL, POWER_TYPES, USER, is_real, password_key, text, user_key,
};

use crate::prelude::*;

/// MAAS would trim such a password without a word, and then fail to log in.
pub fn check_password(password: &str) -> Result<()> {
    if password == password.trim() {
        return Ok(());
    }
    let advice = "MAAS cannot store a password that begins or ends with white space. If it comes \
                  from a file, use `trimspace`.";
    Err(Diagnostic::error("Invalid password", advice))
}

pub fn check_address(power_type: &str, address: &str) -> Result<()> {
    if ["ipmi", "redfish"].contains(&power_type)
        && address.contains('/')
        && !address.contains("://")
    {
        let advice = "Give the BMC's host name or IP address, without a `/` or a prefix length.";
        return Err(Diagnostic::error("Invalid BMC address", advice));
    }
    // The tools behind MAAS's drivers read `192.0.2.021` as `192.0.2.17`, which is another BMC.
    let rest = address.trim().rsplit("://").next().unwrap_or_default();
    let host = rest.rsplit('@').next().unwrap_or_default().split(['/', ':']).next();
    if !host.is_some_and(|host| host.contains('.') && api::is_malformed_ipv4(host)) {
        return Ok(());
    }
    let advice = "The BMC's IPv4 address must be four numbers up to 255, without leading zeros.";
    Err(Diagnostic::error("Invalid BMC address", advice))
}

pub fn check_parameters(power_type: &str, parameters: &api::PowerParameters) -> Result<()> {
    parameters.text(password_key(power_type)).map_or(Ok(()), check_password)?;
    parameters.text(ADDRESS).map_or(Ok(()), |address| check_address(power_type, address))
}

/// Refuses a key that is given both in the argument `plain` and in its write-only twin.
pub fn check_disjoint(
    plain: &str,
    stored: &api::PowerParameters,
    write_only: &api::PowerParameters,
) -> Result<()> {
    let Some(key) = write_only.0.keys().find(|key| stored.0.contains_key(*key)) else {
        return Ok(());
    };
    let advice = format!("`{plain}` has `{key}` too. Take it out there.");
    Err(Diagnostic::error("A parameter is set twice", advice))
}

/// Takes back the settings that dead runs have left untried on this machine.
pub async fn undo_trials(cx: &Context, guard: &fleet::MachineGuard) -> Result<()> {
    Ok(cx.bmcs().undo_trials_on(guard, |warning| cx.warn(warning)).await?)
}

/// The cause of a failed change, followed by what became of the earlier settings.
pub fn explain(ChangeError { cause, put_back, .. }: ChangeError) -> Diagnostic {
    put_back.into_iter().fold(cause.into(), Diagnostic::note)
}
