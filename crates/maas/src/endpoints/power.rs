//! BMC settings and power operations.

use std::collections::BTreeMap;
use std::fmt;

use futures_util::future::try_join_all;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use strum::{Display, EnumString};

use super::machines::{IDS_PER_REQUEST, machines};
use super::prelude::*;
use super::{Machine, MachineWriter};
use crate::transport::{Kind, redact};

/// The power type under which MAAS sends no power action.
pub const MANUAL: &str = "manual";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PowerState {
    On,
    Off,
    /// The driver cannot tell, as with manual power, or MAAS has not asked yet.
    Unknown,
    /// The BMC did not answer.
    Error,
    /// A state that a later MAAS has added.
    #[default]
    #[serde(other)]
    Other,
}

/// The settings of a power driver, passwords included. `Debug` shows only the keys.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PowerParameters(pub BTreeMap<String, Value>);

/// Keys whose values are choices or numbers, and make an error useless when masked.
const HARMLESS: [&str; 7] = [
    "cipher_suite_id",
    "power_boot_type",
    "power_driver",
    "power_off_mode",
    "power_verify_ssl",
    "privilege_level",
    "workaround_flags",
];

impl PowerParameters {
    /// The value of a key, if it is text.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }

    /// Whether a key holds a password, token or private key in any of MAAS's drivers. A webhook's
    /// URL counts, since any part of it may be the key to the hook.
    pub fn is_secret(key: &str) -> bool {
        let key = key.to_ascii_lowercase();
        key == "k_g" || ["pass", "secret", "token", "key", "_uri"].iter().any(|it| key.contains(it))
    }

    /// A copy that is safe to show: no secret key, and no password or query inside a URL.
    pub fn without_secrets(&self) -> Self {
        let shown = self.0.iter().filter(|(key, _)| !Self::is_secret(key));
        shown
            .map(|(key, value)| match value.as_str() {
                Some(text) => (key, Self::url_without_secrets(text).into()),
                None => (key, value.clone()),
            })
            .collect()
    }

    /// The text without the password and the query that it has if it is a URL.
    pub fn url_without_secrets(text: &str) -> String {
        let text = match url_password(text) {
            Some(password) => text.replacen(&format!(":{password}@"), "@", 1),
            None => text.to_owned(),
        };
        match text.split_once('?') {
            Some((url, _)) if url.contains('/') => url.to_owned(),
            _ => text,
        }
    }

    /// Masks these settings' secrets in a message from MAAS.
    pub fn redact(&self, message: &str) -> String {
        let mut secrets = Vec::new();
        for (key, value) in &self.0 {
            let Some(text) = value.as_str() else { continue };
            secrets.extend(Self::is_secret(key).then_some(text));
            secrets.extend(url_password(text));
            secrets.extend(text.split_once('?').map(|(_, query)| query));
        }
        redact(message, &secrets)
    }

    pub(super) fn add_to(&self, mut form: Form) -> Form {
        for (key, value) in &self.0 {
            let values = match value {
                Value::Null => continue,
                Value::Array(items) if items.is_empty() => vec![String::new()],
                Value::Array(items) => items.iter().map(wire_text).collect(),
                single => vec![wire_text(single)],
            };
            form = form.each(&format!("power_parameters_{key}"), &values);
            if !HARMLESS.contains(&key.as_str()) {
                for value in &values {
                    form = form.hide(value).hide(url_password(value).unwrap_or_default());
                }
            }
        }
        form
    }
}

fn wire_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The password in `[scheme://]user:password@host`.
fn url_password(text: &str) -> Option<&str> {
    let after_scheme = text.split_once("://").map_or(text, |(_, rest)| rest);
    Some(after_scheme.rsplit_once('@')?.0.split_once(':')?.1)
}

impl<K: Into<String>, V: Into<Value>> FromIterator<(K, V)> for PowerParameters {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl fmt::Debug for PowerParameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct PowerReply {
    pub state: PowerState,
}

impl Endpoint<'_, Machine> {
    /// Includes the driver's defaults. Needs an administrator's key.
    pub async fn power_parameters(self, system_id: &SystemId) -> Result<PowerParameters> {
        self.client.read(machines().join(system_id).get().op("power_parameters")).await
    }

    /// The same by system id, in batches. Unknown ids are left out; no ids, no request.
    pub async fn power_parameters_many(
        self,
        system_ids: &[SystemId],
    ) -> Result<BTreeMap<SystemId, PowerParameters>> {
        let mut reads = Vec::new();
        for batch in system_ids.chunks(IDS_PER_REQUEST) {
            let request =
                machines().get().op("power_parameters").query(Form::new().each("id", batch));
            reads.push(self.client.read::<BTreeMap<SystemId, Value>>(request));
        }
        let all = try_join_all(reads).await?.into_iter().flatten();
        Ok(all.map(|(id, value)| (id, serde_json::from_value(value).unwrap_or_default())).collect())
    }

    /// The BMC settings of every machine, by system id.
    pub async fn all_power_parameters(self) -> Result<BTreeMap<SystemId, PowerParameters>> {
        let all: BTreeMap<SystemId, Value> =
            self.client.read(machines().get().op("power_parameters")).await?;
        Ok(all
            .into_iter()
            .map(|(id, value)| (id, serde_json::from_value(value).unwrap_or_default()))
            .collect())
    }

    /// Asks the BMC, which can take a minute.
    ///
    /// MAAS stores the answer, and frees the AUTO addresses of a Broken machine that it sees go off.
    pub async fn query_power_state(self, system_id: &SystemId) -> Result<PowerState> {
        let request = machines().join(system_id).get().op("query_power_state").kind(Kind::Bmc);
        Ok(self.client.read::<PowerReply>(request).await?.state)
    }
}

impl MachineWriter {
    /// On an Allocated machine this starts a deployment. MAAS also drops the stored user data.
    pub async fn power_on(&self) -> Result<()> {
        self.switch("power_on", Form::new(), PowerState::On).await
    }

    /// `stop_mode` is `hard`, MAAS's default, or `soft`.
    pub async fn power_off(&self, stop_mode: Option<&str>) -> Result<()> {
        self.switch("power_off", Form::new().set("stop_mode", &stop_mode), PowerState::Off).await
    }

    /// A hard stop, with a comment for the event log.
    pub async fn power_off_saying(&self, comment: &str) -> Result<()> {
        self.switch("power_off", Form::new().put("comment", comment), PowerState::Off).await
    }

    async fn switch(&self, op: &'static str, form: Form, state: PowerState) -> Result<()> {
        let request = self.operation(op, form).kind(Kind::Bmc);
        let write = self.write_leading_to(request, Resend::Never, &format!("powering {state}"));
        let effect = |client: Client| async move {
            let now = client.machines().query_power_state(&self.system_id).await?;
            Ok((now == state).then_some(IgnoredAny))
        };
        self.client.write(write, effect).await.map(drop)
    }
}
