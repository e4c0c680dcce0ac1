//! A repository's URL and lists, as MAAS understands them.

use std::collections::BTreeSet;

use plugin::model::{Attr, Spelled, Spelling};
use plugin::{ToValue, Type, Value};

use crate::prelude::Set;

pub type Url = Spelled<Location>;
pub type Item = Spelled<ListItem>;

/// A URL or a PPA. MAAS puts `http://` before a URL that has no scheme.
pub struct Location;

impl Spelling for Location {
    fn canonical(text: &str) -> Result<String, String> {
        let text = text.trim();
        match text.split_once("://") {
            // The text stays out of the message, as it may hold a password.
            _ if text.is_empty() || text.contains(char::is_whitespace) => {
                Err("Expected a URL, or a PPA such as \"ppa:team/name\".".to_owned())
            }
            Some((scheme, rest)) => Ok(format!("{}://{rest}", scheme.to_lowercase())),
            None if text.starts_with("ppa:") => Ok(text.to_owned()),
            None => Ok(format!("http://{text}")),
        }
    }
}

/// MAAS splits each item of a list at its commas.
pub struct ListItem;

impl Spelling for ListItem {
    fn canonical(text: &str) -> Result<String, String> {
        if text.trim().is_empty() || text.contains(',') {
            return Err(format!("{text:?} is not one name. Give each name as an item of its own."));
        }
        Ok(text.trim().to_owned())
    }
}

pub const DEFAULT_ARCHES: &[&str] = &["amd64", "i386"];

/// A set of architectures. MAAS has no repository without any, so the empty set means its default.
#[derive(PartialEq)]
pub struct Arches(pub BTreeSet<String>);

impl ToValue for Arches {
    fn to_value(&self) -> Value {
        self.plain().to_value()
    }
}

impl Attr for Arches {
    type Plain = Vec<String>;

    fn ty() -> Type {
        Set::<Item>::ty()
    }

    fn decode(value: &Value) -> Result<Self, String> {
        let mut arches = BTreeSet::from_iter(Set::<Item>::decode(value)?.plain());
        if arches.is_empty() {
            arches.extend(DEFAULT_ARCHES.iter().map(|&arch| arch.to_owned()));
        }
        Ok(Self(arches))
    }

    fn plain(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }

    fn check(value: &Value) -> Result<(), String> {
        Set::<Item>::check(value)
    }

    fn same(left: &Value, right: &Value) -> bool {
        Self::decode(left) == Self::decode(right)
    }
}
