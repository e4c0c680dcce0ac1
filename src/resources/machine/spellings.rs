//! The kinds of text that only a machine has.

use crate::prelude::*;
use crate::shared::names::{HOSTNAME, is_hostname};
use plugin::model::{Spelled, Spelling};

/// A DNS label, or an FQDN.
pub struct Hostname;

impl Spelling for Hostname {
    fn canonical(text: &str) -> Result<String, String> {
        let name = text.trim().trim_end_matches('.');
        let host = name.split('.').next().unwrap_or_default();
        is_hostname(host)
            .then(|| name.to_owned())
            .ok_or_else(|| format!("{text:?} is not {HOSTNAME}."))
    }
}

pub struct Architecture;

impl Spelling for Architecture {
    fn canonical(text: &str) -> Result<String, String> {
        match text.trim() {
            "" => Err("Expected an architecture, such as \"amd64/generic\".".to_owned()),
            full if full.contains('/') => Ok(full.to_owned()),
            short => Ok(format!("{short}/generic")),
        }
    }
}

pub struct TagName;

impl Spelling for TagName {
    fn canonical(text: &str) -> Result<String, String> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        (!text.is_empty() && text.chars().all(is_allowed))
            .then(|| text.to_owned())
            .ok_or_else(|| format!("{text:?} is not a tag name: letters, digits, - and _."))
    }
}

/// Power parameters. Layout and the order of keys mean nothing, and no error quotes the text.
pub struct JsonObject;

impl Spelling for JsonObject {
    fn canonical(text: &str) -> Result<String, String> {
        let parameters: api::PowerParameters = serde_json::from_str(text)
            .map_err(|_| "Expected a JSON object, such as `jsonencode({ ... })` gives.")?;
        serde_json::to_string(&parameters).map_err(|error| error.to_string())
    }
}

pub trait AsParameters {
    fn parameters(&self) -> api::PowerParameters;
}

impl AsParameters for Spelled<JsonObject> {
    fn parameters(&self) -> api::PowerParameters {
        serde_json::from_str(self).unwrap_or_default()
    }
}
