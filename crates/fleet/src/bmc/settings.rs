//! Power settings, and how the configured ones compare with those that MAAS holds.

use std::collections::BTreeSet;
use std::net::IpAddr;

use serde_json::Value;

use crate::{Fleet, MachineGuard, Result};
use maas::{MANUAL, parse_mac};

pub const ADDRESS: &str = "power_address";
pub const USER: &str = "power_user";

#[rustfmt::skip]
pub const POWER_TYPES: [&str; 24] = [
    "amt", "apc", "dli", "eaton", "hmc", "hmcz", "ipmi", "lxd", "manual", "moonshot", "mscm",
    "msftocs", "nova", "openbmc", "proxmox", "raritan", "recs_box", "redfish", "sm15k", "ucsm",
    "virsh", "vmware", "webhook", "wedge",
];

/// Stands in the state for a secret that somebody changed, which is not ours to store.
const CHANGED: &str = "(changed in MAAS)";

/// The one parameter of MAAS's drivers that is a list.
const LIST: &str = "workaround_flags";

/// A power type with its parameters: all of them if read from MAAS, else the configured ones.
#[derive(Clone, Debug, Default)]
pub struct Bmc {
    pub power_type: String,
    pub parameters: maas::PowerParameters,
}

/// Whether MAAS has a way to switch a machine of this power type.
pub fn is_real(power_type: &str) -> bool {
    !["", MANUAL].contains(&power_type)
}

pub fn user_key(power_type: &str) -> &'static str {
    if power_type == "nova" { "os_username" } else { USER }
}

pub fn password_key(power_type: &str) -> &'static str {
    match power_type {
        "lxd" => "password",
        "nova" => "os_password",
        _ => "power_pass",
    }
}

impl Bmc {
    pub fn manual() -> Self {
        Self { power_type: MANUAL.to_owned(), ..Self::default() }
    }

    /// The settings as of the machine's last write.
    pub async fn held(guard: &MachineGuard, machine: &maas::Machine) -> Result<Self> {
        let mut held = Self { power_type: machine.power_type.clone(), ..Self::default() };
        if is_real(&held.power_type) {
            held.parameters = guard.power_parameters().await?;
        }
        Ok(held)
    }

    /// The settings as the run last read them, which is enough for a refresh or a plan.
    pub async fn cached(fleet: &Fleet, machine: &maas::Machine) -> Result<Self> {
        let mut held = Self { power_type: machine.power_type.clone(), ..Self::default() };
        if is_real(&held.power_type) {
            held.parameters = fleet.bmcs().parameters(&machine.system_id).await?;
        }
        Ok(held)
    }

    pub fn set(&mut self, key: &str, value: Option<&str>) {
        self.parameters.0.extend(value.map(|value| (key.to_owned(), value.into())));
    }

    /// The names of the settings in `wanted` that these do not have.
    pub fn lacks<'a>(&self, wanted: &'a Self) -> Vec<&'a str> {
        let keys = wanted.parameters.0.iter().filter(|(key, value)| !self.holds(key, value));
        let power_type = (self.power_type != wanted.power_type).then_some("power_type");
        power_type.into_iter().chain(keys.map(|(key, _)| key.as_str())).collect()
    }

    /// Whether these settings, as read from MAAS, differ from the write-only ones.
    pub fn lacks_secrets(&self, parameters: maas::PowerParameters, password: Option<&str>) -> bool {
        let mut wanted = Self { power_type: self.power_type.clone(), parameters };
        wanted.set(password_key(&self.power_type), password);
        is_real(&self.power_type) && !self.lacks(&wanted).is_empty()
    }

    /// What the state is to hold for a parameter that it had as `stored`.
    pub fn refreshed(&self, key: &str, stored: &Value) -> Value {
        if self.holds(key, stored) { stored.clone() } else { self.shown(key).into() }
    }

    /// A parameter as text, with no secret in it.
    pub fn shown(&self, key: &str) -> String {
        if maas::PowerParameters::is_secret(key) {
            return CHANGED.to_owned();
        }
        self.parameters.without_secrets().0.get(key).map(text).unwrap_or_default()
    }

    fn holds(&self, key: &str, wanted: &Value) -> bool {
        let held = self.parameters.0.get(key).unwrap_or(&Value::Null);
        wanted.is_null() || meaning(key, wanted) == meaning(key, held)
    }

    /// Adds these settings to a create or an update.
    pub fn add_to(&self, params: maas::MachineParams) -> maas::MachineParams {
        let mut parameters = self.parameters.clone();
        if let Some(flags) = parameters.0.get_mut(LIST).filter(|flags| flags.is_string()) {
            *flags = meaning(LIST, flags).into_iter().collect();
        }
        let power_type = Some(self.power_type.clone());
        maas::MachineParams { power_type, power_parameters: Some(parameters), ..params }
    }
}

/// A value as a form would carry it, with the items of a list joined by commas.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// A value in a form that is equal for every spelling of it.
pub(super) fn meaning(key: &str, value: &Value) -> BTreeSet<String> {
    let text = text(value);
    if key == LIST {
        return text.split([',', ' ']).filter(|flag| !flag.is_empty()).map(Into::into).collect();
    }
    let canonical = match key {
        ADDRESS => text.trim().parse::<IpAddr>().ok().map(|address| address.to_string()),
        "mac_address" => parse_mac(&text),
        _ => None,
    };
    BTreeSet::from([canonical.unwrap_or_else(|| text.trim().to_owned())])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn ipmi(parameters: Value) -> Bmc {
        Bmc { power_type: "ipmi".into(), parameters: serde_json::from_value(parameters).unwrap() }
    }

    #[test]
    fn only_the_meaning_of_configured_keys_counts() {
        let held = ipmi(json!({
            "power_address": "2001:db8::1", "cipher_suite_id": "3", "power_pass": "a",
            "workaround_flags": ["opensesspriv", "authcap"], "mac_address": "52:54:00:00:00:0a",
        }));
        let same = ipmi(json!({
            "power_address": "2001:DB8:0::1", "cipher_suite_id": 3, "power_pass": null, "k_g": "",
            "workaround_flags": "authcap, opensesspriv", "mac_address": "52-54-00-00-00-0A",
        }));
        assert_eq!(held.lacks(&same), [""; 0]);
        let other = ipmi(json!({"power_pass": "A", "workaround_flags": [], "power_user": "u"}));
        assert_eq!(held.lacks(&other), ["power_pass", "power_user", "workaround_flags"]);
    }

    #[test]
    fn a_changed_secret_shows_as_drift_but_not_as_itself() {
        let held = ipmi(json!({"power_pass": "new", "power_address": "ssh://u:new@192.0.2.1"}));
        assert_eq!(held.refreshed("power_pass", &json!("new")), "new");
        assert_eq!(held.refreshed("power_pass", &json!("old")), CHANGED);
        assert_eq!(held.refreshed(ADDRESS, &json!("192.0.2.2")), "ssh://u@192.0.2.1");
    }
}
