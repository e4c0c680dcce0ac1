//! The site's settings as text, for the resource and the data source `maas_configuration`.

mod kind;
pub mod table;

use plugin::model::{Spelled, Spelling};
use serde_json::Value;

pub use self::kind::Kind;
use crate::prelude::*;

pub type SettingName = Spelled<Name>;

pub struct Name;

impl Spelling for Name {
    fn canonical(text: &str) -> Result<String, String> {
        let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match text {
            // MAAS still answers to the setting's earlier name.
            "ntp_server" => Ok("ntp_servers".to_owned()),
            _ if is_word && !text.is_empty() => Ok(text.to_owned()),
            _ => Err(format!("{text:?} is not the name of a setting, such as \"ntp_servers\".")),
        }
    }
}

/// What MAAS holds for one setting. It has no `Debug`, since that may be a secret.
pub struct Setting {
    pub kind: Kind,
    /// Empty if it is unset.
    pub text: String,
}

impl Setting {
    pub async fn read(cx: &Context, name: &str) -> api::Result<Self> {
        let value = cx.maas().setting(name).await?;
        let kind = match (table::kind_of(name), &value) {
            // A setting of a later MAAS is known only by its value.
            (Kind::Text, Value::Bool(_)) => Kind::Flag,
            (kind, _) => kind,
        };
        let text = match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        Ok(Self { kind, text })
    }

    /// Whether `text` is any spelling of its value.
    pub fn holds(&self, text: &str) -> bool {
        self.kind.same(&self.text, text)
    }

    pub fn is_secret(&self) -> bool {
        self.kind.is_secret(&self.text)
    }
}
