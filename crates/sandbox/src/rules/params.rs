//! The parameters of a request, read the way Django reads them.

use super::error::{Error, Result};

/// The pairs of a query string or a form body, in order.
#[derive(Default)]
pub struct Params(pub Vec<(String, String)>);

/// A part of a multipart body that has a file name. Django keeps those out of the form.
pub struct Upload {
    pub field: String,
    pub content: Vec<u8>,
}

impl Params {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// The last value, exactly as sent.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The last value. Django's text fields drop the whitespace around it.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.raw(key).map(str::trim)
    }

    pub fn filled(&self, key: &str) -> Option<&str> {
        self.text(key).filter(|value| !value.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    /// Every value that is not empty.
    pub fn all(&self, key: &str) -> Vec<&str> {
        let pairs = self.0.iter().filter(|(name, value)| name == key && !value.is_empty());
        pairs.map(|(_, value)| value.as_str()).collect()
    }

    /// Every value, split at commas and spaces.
    pub fn words(&self, key: &str) -> Vec<&str> {
        let words = self.all(key).into_iter().flat_map(|value| value.split([',', ' ']));
        words.filter(|word| !word.is_empty()).collect()
    }

    /// Each key once, in order of first appearance.
    pub fn keys(&self) -> Vec<&str> {
        let mut seen = std::collections::BTreeSet::new();
        self.0.iter().map(|(key, _)| key.as_str()).filter(|key| seen.insert(*key)).collect()
    }

    /// A form's boolean: anything but `false` and the empty text is true, `0` included.
    pub fn checkbox(&self, key: &str) -> Option<bool> {
        self.raw(key).map(|value| !value.is_empty() && !value.eq_ignore_ascii_case("false"))
    }

    pub fn is_checked(&self, key: &str) -> bool {
        self.checkbox(key) == Some(true)
    }

    /// A form's three-state boolean. An unrecognised value counts as not given.
    pub fn tristate(&self, key: &str) -> Option<bool> {
        match self.raw(key)? {
            "true" | "True" | "2" => Some(true),
            "false" | "False" | "3" => Some(false),
            _ => None,
        }
    }

    /// A boolean that a handler reads itself. An unrecognised value is refused.
    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        match self.filled(key).map(str::to_lowercase).as_deref() {
            None => Ok(default),
            Some("true" | "t" | "yes" | "y" | "on" | "1") => Ok(true),
            Some("false" | "f" | "no" | "n" | "off" | "0") => Ok(false),
            Some(_) => {
                Err(Error::bad_request(format!("Invalid {key}: Value should be 'true' or 'false'")))
            }
        }
    }

    pub fn mandatory(&self, key: &str) -> Result<&str> {
        self.raw(key).ok_or_else(|| Error::bad_request(format!("No provided {key}!")))
    }

    /// Overwrites `target` with the items between commas, if the key was sent.
    pub fn assign_list(&self, key: &str, target: &mut Vec<String>) {
        if let Some(text) = self.text(key) {
            *target = text
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(Into::into)
                .collect();
        }
    }

    /// Overwrites `target` if the key was sent, even with nothing.
    pub fn assign(&self, key: &str, target: &mut String) {
        if let Some(value) = self.text(key) {
            *target = value.into();
        }
    }
}
