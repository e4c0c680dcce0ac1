//! The YAML in a script's comments, from which MAAS takes the script's settings.

use maas::ScriptFields;
use plugin::model::Spelling;
use serde_json::{Map, Value};

use super::values::{Clock, HARDWARE_TYPES, PARALLEL_MODES, SCRIPT_TYPES};

/// The settings that no request may contradict while it sends the header, each with MAAS's default.
const BINDING: [(&str, &str); 9] = [
    ("title", ""),
    ("description", ""),
    ("script_type", "testing"),
    ("hardware_type", "node"),
    ("parallel", "disabled"),
    ("destructive", "false"),
    ("may_reboot", "false"),
    ("recommission", "false"),
    ("apply_configured_networking", "false"),
];

/// The settings that yield to a request's own fields, each with MAAS's default.
const YIELDING: [(&str, &str); 4] =
    [("tags", ""), ("timeout", "0"), ("packages", "{}"), ("for_hardware", "[]")];

#[derive(Default)]
pub struct Header(Map<String, Value>);

fn is_delimiter(line: &str) -> bool {
    let line = line.to_lowercase();
    line.split('#').skip(1).any(|comment| {
        let words = comment.trim().strip_prefix('-').map(|it| it.trim_start_matches(['-', ' ']));
        let words = words.and_then(|it| it.strip_prefix("start").or(it.strip_prefix("end")));
        words.is_some_and(|it| it.starts_with(" maas 1.0 script metadata "))
    })
}

/// MAAS reads YAML 1.1, which has more words for true and false.
fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| match value.as_str()?.to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    })
}

fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Header {
    /// Empty if the script has none.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = text.lines().skip(1).skip_while(|line| !is_delimiter(line)).skip(1);
        let mut yaml = String::new();
        for line in lines.take_while(|line| !is_delimiter(line)) {
            match line.split_once('#') {
                Some((_, comment)) => yaml += &format!("{comment}\n"),
                None if line.trim().is_empty() => {}
                None => return Err("a line before its end marker is not a comment".to_owned()),
            }
        }
        match serde_norway::from_str(&yaml).map_err(|error| error.to_string())? {
            Value::Object(settings) => Ok(Self(settings)),
            _ => Ok(Self::default()),
        }
    }

    /// Like [`parse`](Self::parse), where a fault has been reported already or is MAAS's to judge.
    pub fn of(text: &str) -> Self {
        Self::parse(text).unwrap_or_default()
    }

    pub fn name(&self) -> Option<String> {
        Some(self.0.get("name")?.as_str()?.trim().to_owned())
    }

    /// Whether the header has this setting, and MAAS refuses another value beside it.
    pub fn binds(&self, key: &str) -> bool {
        self.0.contains_key(key) && (key == "name" || BINDING.iter().any(|(it, _)| *it == key))
    }

    /// The binding settings as MAAS will show them. One in a rarer spelling is left out.
    pub fn promises(&self) -> ScriptFields {
        let shown = |key: &str, value: &Value| {
            let word =
                |words: &[&str]| value.as_str().filter(|it| words.contains(it)).map(Into::into);
            match key {
                "title" | "description" if flag(value).is_some() => None,
                "title" | "description" => value.as_str().map(|it| it.trim().to_owned()),
                "script_type" => word(SCRIPT_TYPES),
                "hardware_type" => word(HARDWARE_TYPES),
                "parallel" => word(PARALLEL_MODES),
                _ => flag(value).map(|it| it.to_string()),
            }
        };
        BINDING.iter().filter_map(|&(key, _)| Some((key, shown(key, self.0.get(key)?)?))).collect()
    }

    /// The fields to send beside this header when it follows `old`. MAAS would keep a setting that has
    /// been taken out, and reads `tags` and `timeout` only from a script's first text.
    pub fn changes_since(&self, old: &Self) -> ScriptFields {
        let change = |(key, default): (&'static str, &str)| {
            let get = |header: &Self| header.0.get(key).filter(|it| !it.is_null()).cloned();
            let text = match (key, get(self)) {
                (_, new) if new == get(old) => return None,
                (_, None) => default.to_owned(),
                ("tags", Some(Value::Array(tags))) => {
                    Vec::from_iter(tags.iter().map(unquoted)).join(",")
                }
                ("tags", Some(tags)) => unquoted(&tags),
                ("timeout", Some(time)) => {
                    Clock::canonical(&unquoted(&time)).unwrap_or(unquoted(&time))
                }
                _ => return None,
            };
            Some((key, text))
        };
        BINDING.into_iter().chain(YIELDING).filter_map(change).collect()
    }
}
