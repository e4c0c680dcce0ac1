//! `scripts/`. One script is at its name or its id, without a final slash.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserializer;
use serde::de::{Error as _, IgnoredAny};
use serde_json::Value;

use super::prelude::*;

database_ids! { ScriptId: "a script" }

/// A script that machines run when they are commissioned, tested or released.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Script {
    pub id: ScriptId,
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub title: String,
    #[serde(deserialize_with = "nullable")]
    pub description: String,
    #[serde(deserialize_with = "nullable")]
    pub tags: Vec<String>,
    /// As a request spells it, such as `testing`.
    #[serde(rename = "type_name", deserialize_with = "first_word")]
    pub script_type: String,
    /// As a request spells it, such as `cpu`.
    #[serde(rename = "hardware_type_name", deserialize_with = "first_word")]
    pub hardware_type: String,
    /// `disabled`, `instance` or `any`.
    #[serde(deserialize_with = "parallel_mode")]
    pub parallel: String,
    /// Such as `0:05:00`, or `2 days, 0:00:00`.
    pub timeout: String,
    pub destructive: bool,
    pub may_reboot: bool,
    pub recommission: bool,
    pub apply_configured_networking: bool,
    #[serde(deserialize_with = "nullable")]
    pub for_hardware: Vec<String>,
    pub packages: Value,
    pub parameters: Value,
    pub results: Value,
    #[serde(rename = "default")]
    pub is_built_in: bool,
    /// That of the newest revision.
    #[serde(rename = "history", deserialize_with = "newest_text")]
    pub text: String,
}

/// What it takes to judge a script without its text.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ScriptSummary {
    pub id: ScriptId,
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub tags: Vec<String>,
    pub destructive: bool,
}

impl ScriptSummary {
    /// Whether a request to run `word` includes this script.
    pub fn is_chosen_by(&self, word: &str) -> bool {
        self.name == word || self.id.to_string() == word || self.tags.iter().any(|tag| tag == word)
    }
}

/// Form fields by MAAS's names, which are also the keys of a script's embedded metadata.
pub type ScriptFields = BTreeMap<&'static str, String>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptParams {
    pub text: Option<String>,
    pub fields: ScriptFields,
}

impl ScriptParams {
    fn form(&self) -> Form {
        let form = Form::new().set("script", &self.text);
        self.fields.iter().fold(form, |form, (key, value)| form.put(key, value))
    }
}

fn first_word<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    Ok(String::deserialize(field)?.split(' ').next().unwrap_or_default().to_lowercase())
}

fn parallel_mode<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    Ok(match number(field)? {
        0 => "disabled".to_owned(),
        1 => "instance".to_owned(),
        2 => "any".to_owned(),
        other => other.to_string(),
    })
}

fn newest_text<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    struct Revision {
        id: u64,
        data: String,
    }
    let newest = Vec::<Revision>::deserialize(field)?.into_iter().max_by_key(|it| it.id);
    let bytes = newest.and_then(|it| BASE64_STANDARD.decode(it.data).ok());
    bytes.and_then(|it| String::from_utf8(it).ok()).ok_or_else(|| D::Error::custom("no text"))
}

const SCRIPTS: &str = "scripts";

fn item(name_or_id: impl ToString) -> Path {
    Path::new(SCRIPTS).join(name_or_id).without_trailing_slash()
}

fn with_text() -> Form {
    Form::new().put("include_script", true)
}

impl Listable for Script {
    fn id_text(&self) -> String {
        self.id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec![SCRIPTS]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.scripts().list().await
    }
}

impl Endpoint<'_, Script> {
    pub async fn list(self) -> Result<Vec<Script>> {
        self.client.read_list(Path::new(SCRIPTS).get().query(with_text())).await
    }

    pub async fn tests(self) -> Result<Vec<ScriptSummary>> {
        let query = Form::new().put("type", "testing");
        self.client.read_list(Path::new(SCRIPTS).get().query(query)).await
    }

    pub async fn find(self, name_or_id: &str) -> Result<Option<Script>> {
        self.client.read_optional(item(name_or_id).get().query(with_text())).await
    }

    /// `name` is the one that the fields or the text give. The reply to a write has no text, so
    /// this gives only the id.
    pub async fn create(self, name: &str, params: &ScriptParams) -> Result<ScriptId> {
        let request = Path::new(SCRIPTS).post(params.form());
        let write = Write::creating(label("script", &Some(name)), request, Resend::Safe);
        let candidates = |client: Client| async move {
            let found = client.scripts().find(name).await?;
            let ours = found.filter(|it| Some(&it.text) == params.text.as_ref());
            Ok(Vec::from_iter(ours.map(|it| ScriptSummary { id: it.id, ..Default::default() })))
        };
        Ok(self.client.create(write, |it: &ScriptSummary| it.id, candidates).await?.id)
    }

    pub async fn update(self, id: ScriptId, params: &ScriptParams) -> Result<()> {
        self.client.write_idempotent::<IgnoredAny>(item(id).put(params.form())).await.map(drop)
    }

    pub async fn delete(self, id: ScriptId) -> Result<()> {
        self.client.delete(item(id).delete()).await
    }
}
