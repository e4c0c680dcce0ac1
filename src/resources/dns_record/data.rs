//! The `data` argument, and what it must look like for each type of record.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::rdata;
use crate::shared::spellings::{FreeText, zeros_hint};
use fleet::AddressFamily;
use plugin::model::{Attr, Spelling};
use plugin::{ToValue, Type, Value};

/// A record's data. In a list of addresses, order and spelling mean nothing.
pub struct Data(pub String);

fn addresses(text: &str) -> Option<BTreeSet<IpAddr>> {
    text.split_whitespace().map(|word| word.parse().ok()).collect()
}

impl Data {
    pub fn addresses(&self) -> Vec<String> {
        addresses(&self.0).iter().flatten().map(IpAddr::to_string).collect()
    }

    /// MAAS answers a malformed address with a server error.
    pub fn check_for(&self, r#type: &str) -> Result<(), String> {
        if self.0.is_empty() {
            return Err("A record needs data.".to_owned());
        }
        let Some(family) = AddressFamily::of(r#type) else { return rdata::check(r#type, &self.0) };
        let is_wrong = |word: &&str| word.parse::<IpAddr>().is_err() || !family.has(word);
        self.0.split_whitespace().find(is_wrong).map_or(Ok(()), |word| {
            let hint = Some(zeros_hint(word)).filter(|hint| !hint.is_empty());
            let hint = hint.unwrap_or(" Separate them with spaces.");
            Err(format!("{word:?} is not an address for type {type}.{hint}"))
        })
    }
}

impl ToValue for Data {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl Attr for Data {
    type Plain = String;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        FreeText::canonical(&String::decode(value)?).map(Self)
    }

    fn plain(&self) -> String {
        self.0.clone()
    }

    fn same(left: &Value, right: &Value) -> bool {
        let [left, right] = [left, right].map(|value| value.text().unwrap_or_default());
        left.trim() == right.trim()
            || addresses(&left).is_some_and(|l| Some(l) == addresses(&right))
    }
}
