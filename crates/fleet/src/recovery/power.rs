//! BMC settings as a record keeps them.

use serde::{Deserialize, Serialize};

use maas::{Client, PowerParameters, Sealed};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedPower {
    pub power_type: String,
    /// Those that are no secret, for a run with another key.
    parameters: PowerParameters,
    /// All of them, if some are secret.
    sealed: Option<Sealed>,
    pub has_secrets: bool,
}

impl SavedPower {
    pub fn new(client: &Client, power_type: &str, all: &PowerParameters) -> Self {
        let parameters = all.without_secrets();
        let is_kept = |(key, value): (&String, &serde_json::Value)| {
            value.is_null() || *value == "" || parameters.0.get(key) == Some(value)
        };
        let has_secrets = !all.0.iter().all(is_kept);
        let sealed = client.seal(all).filter(|_| parameters != *all);
        Self { power_type: power_type.to_owned(), parameters, sealed, has_secrets }
    }

    /// All the parameters, or without the secrets if this API key cannot open them.
    pub fn parameters(&self, client: &Client) -> PowerParameters {
        self.unsealed(client).unwrap_or_else(|| self.parameters.clone())
    }

    pub fn lacks_secrets(&self, client: &Client) -> bool {
        self.has_secrets && self.unsealed(client).is_none()
    }

    fn unsealed(&self, client: &Client) -> Option<PowerParameters> {
        client.unseal(self.sealed.as_ref()?)
    }
}
