//! `boot-sources/`: the servers that images come from. Only an administrator may even read them.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::prelude::*;
use crate::Error;

database_ids! { BootSourceId: "a boot source" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct BootSource {
    pub id: BootSourceId,
    pub url: String,
    #[serde(deserialize_with = "nullable")]
    pub keyring_filename: String,
    /// In base64.
    #[serde(deserialize_with = "nullable")]
    pub keyring_data: String,
    pub created: String,
    pub updated: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BootSourceParams {
    pub url: Option<String>,
    pub keyring_filename: Option<String>,
    /// In base64. MAAS cannot clear it.
    pub keyring_data: Option<String>,
}

/// MAAS takes the data only as a file, and never beside a file name.
fn with_keyring(form: Form, data: Vec<u8>) -> Form {
    if data.is_empty() {
        form
    } else {
        form.put("keyring_filename", "").upload("keyring_data", data)
    }
}

fn decode_keyring(data: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(data).map_err(|_| Error::invalid(Some("keyring_data"), "not base64"))
}

fn text_fields(params: &BootSourceParams) -> Form {
    Form::new().set("url", &params.url).set("keyring_filename", &params.keyring_filename)
}

impl Collection for BootSource {
    type Id = BootSourceId;
    type Params = BootSourceParams;

    const PATH: &'static str = "boot-sources";

    fn id(&self) -> BootSourceId {
        self.id
    }

    fn form(params: &BootSourceParams) -> Form {
        // Without usable data MAAS refuses the create, for want of a keyring.
        let data = params.keyring_data.as_deref().and_then(|data| decode_keyring(data).ok());
        with_keyring(text_fields(params), data.unwrap_or_default())
    }

    fn creation(params: &BootSourceParams) -> Creation {
        Creation::unique("boot source", &params.url)
    }

    fn matches(&self, params: &BootSourceParams) -> bool {
        same_text(&params.url, &self.url)
    }

    /// A PUT that leaves out the stored data crashes MAAS.
    async fn update_form(
        endpoint: Endpoint<'_, Self>,
        id: BootSourceId,
        params: &BootSourceParams,
    ) -> Result<Form> {
        let data = match &params.keyring_data {
            Some(data) => data.clone(),
            None => endpoint.get(id).await?.keyring_data,
        };
        Ok(with_keyring(text_fields(params), decode_keyring(&data)?))
    }
}

impl Named for BootSource {
    const NOUN: &'static str = "boot source";

    fn name(&self) -> String {
        self.url.clone()
    }

    /// MAAS 3.8 strips a slash from the end.
    fn is_called(&self, reference: &str) -> bool {
        is_id(self, reference)
            || self.url.trim_end_matches('/') == reference.trim().trim_end_matches('/')
    }
}
