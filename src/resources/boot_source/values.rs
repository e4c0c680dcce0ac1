//! How a source's URL and keyring are checked and compared.

use base64::prelude::{BASE64_STANDARD, Engine};
use plugin::model::{Attr, Spelling};
use plugin::{ToValue, Type, Value};

/// A URL that is sent as it is written. MAAS 3.8 strips a slash from its end, which is no change.
pub struct Url(pub String);

impl ToValue for Url {
    fn to_value(&self) -> Value {
        Value::String(self.0.clone())
    }
}

impl Attr for Url {
    type Plain = String;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        String::decode(value).map(Self)
    }

    fn plain(&self) -> String {
        self.0.trim().to_owned()
    }

    fn check(value: &Value) -> Result<(), String> {
        match value.text() {
            Some(text) if !url::Url::parse(&text).is_ok_and(|url| url.has_host()) => {
                Err("Expected a URL such as \"http://images.example/stable/\".".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn same(left: &Value, right: &Value) -> bool {
        left.text().as_deref().map(bare) == right.text().as_deref().map(bare)
    }
}

pub fn bare(url: &str) -> &str {
    url.trim().trim_end_matches('/')
}

pub struct Base64;

impl Spelling for Base64 {
    fn canonical(text: &str) -> Result<String, String> {
        let bare: String = text.split_whitespace().collect();
        match BASE64_STANDARD.decode(&bare) {
            Ok(_) => Ok(bare),
            Err(_) => Err("Expected base64, as `filebase64` gives it.".to_owned()),
        }
    }
}
