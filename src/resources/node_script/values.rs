//! A script's text and settings, as MAAS understands them.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use plugin::model::{Attr, Spelled, Spelling};
use plugin::{ToValue, Type, Value};
use serde_json::Value as Json;

use crate::shared::spellings::SomeLines;

pub type Content = Spelled<Encoded>;
pub type Name = Spelled<ScriptName>;
pub type Timeout = Spelled<Clock>;
pub type Packages = Spelled<PackageLists>;

pub const SCRIPT_TYPES: &[&str] = &["commissioning", "testing", "release", "deployment"];
pub const HARDWARE_TYPES: &[&str] = &["node", "cpu", "memory", "storage", "network", "gpu"];
pub const PARALLEL_MODES: &[&str] = &["disabled", "instance", "any"];

/// A script in base64.
pub struct Encoded;

impl Encoded {
    /// The text as MAAS stores it.
    pub fn text(encoded: &str) -> Result<String, String> {
        let bytes = BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], ""));
        let bytes = bytes.map_err(|_| "Expected base64. Use filebase64() or base64encode().")?;
        let text = String::from_utf8(bytes).map_err(|_| "MAAS takes only scripts in UTF-8.")?;
        if !text.starts_with("#!/") {
            return Err("A script starts with its interpreter, such as \"#!/bin/sh\".".to_owned());
        }
        SomeLines::canonical(&text)
    }
}

impl Spelling for Encoded {
    fn canonical(encoded: &str) -> Result<String, String> {
        Ok(BASE64_STANDARD.encode(Self::text(encoded)?))
    }
}

/// MAAS would take a `/` too, but could then not find the script by its name.
pub struct ScriptName;

impl Spelling for ScriptName {
    fn canonical(text: &str) -> Result<String, String> {
        let name = text.trim();
        let is_valid = name.len() <= 255
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,:=+@%".contains(c))
            && !name.chars().all(|c| c.is_ascii_digit())
            && !matches!(name.to_lowercase().as_str(), "none" | "." | "..");
        if is_valid {
            return Ok(name.to_owned());
        }
        Err(format!(
            "{text:?} is not a script's name: up to 255 ASCII letters, digits and \"_-.,:=+@%\", \
             and neither a number nor \"none\"."
        ))
    }
}

/// A length of time, spelled as MAAS shows it: `0:05:00`, or `2 days, 0:00:00`.
pub struct Clock;

impl Clock {
    /// Reads `[DAYS ][[HOURS:]MINUTES:]SECONDS`.
    fn seconds(text: &str) -> Option<u64> {
        let (days, clock) = match text.split(' ').collect::<Vec<_>>()[..] {
            [clock] => ("0", clock),
            [days, clock] | [days, "day," | "days,", clock] => (days, clock),
            _ => return None,
        };
        let number = |text: &str| text.parse::<u32>().ok().map(u64::from);
        let parts: Vec<u64> = clock.split(':').map(number).collect::<Option<_>>()?;
        let seconds = (parts.len() <= 3).then(|| parts.iter().fold(0, |sum, it| sum * 60 + it))?;
        Some(number(days)? * 86_400 + seconds)
    }
}

impl Spelling for Clock {
    fn canonical(text: &str) -> Result<String, String> {
        let with_units =
            || humantime::parse_duration(text).ok().filter(|it| it.subsec_nanos() == 0);
        let seconds = Self::seconds(text.trim()).or_else(|| with_units().map(|it| it.as_secs()));
        let seconds = seconds.ok_or_else(|| {
            format!(
                "{text:?} is not a time in whole seconds, such as \"0:05:00\", \"300\" or \"5m\"."
            )
        })?;
        let clock = format!("{}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
        Ok(match seconds / 86_400 {
            0 => clock,
            1 => format!("1 day, {clock}"),
            days => format!("{days} days, {clock}"),
        })
    }
}

/// A JSON object. MAAS makes a lone package a list of one.
pub struct PackageLists;

impl Spelling for PackageLists {
    fn canonical(text: &str) -> Result<String, String> {
        let text = if text.is_empty() { "{}" } else { text };
        let mut lists: serde_json::Map<String, Json> = serde_json::from_str(text)
            .map_err(|_| "Expected a JSON object, such as jsonencode({ apt = [\"fio\"] }).")?;
        for (source, list) in &mut lists {
            if matches!(source.as_str(), "apt" | "snap" | "url") && !list.is_array() {
                *list = Json::Array(vec![list.take()]);
            }
        }
        Ok(Json::Object(lists).to_string())
    }
}

/// Tags in any order, without those that MAAS derives from other settings.
#[derive(PartialEq)]
pub struct Tags(BTreeSet<String>);

impl Tags {
    pub fn of(all: &[String]) -> Self {
        Self(all.iter().filter(|tag| !is_derived(tag)).cloned().collect())
    }
}

fn is_derived(tag: &str) -> bool {
    tag == "destructive" || HARDWARE_TYPES.contains(&tag)
}

impl ToValue for Tags {
    fn to_value(&self) -> Value {
        self.plain().to_value()
    }
}

impl Attr for Tags {
    type Plain = Vec<String>;

    fn ty() -> Type {
        Vec::<String>::ty()
    }

    fn decode(value: &Value) -> Result<Self, String> {
        Ok(Self::of(&Vec::<String>::decode(value)?))
    }

    fn plain(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }

    fn check(value: &Value) -> Result<(), String> {
        value.items().iter().filter(|tag| tag.is_known()).try_for_each(|tag| {
            let tag = String::decode(tag)?;
            if is_derived(&tag) {
                Err(format!(
                    "MAAS gives the tag {tag:?} by `hardware_type` or `destructive`. Set that."
                ))
            } else if tag.is_empty() || tag.trim() != tag || tag.contains(',') {
                Err(format!("{tag:?} is not one tag. Give each tag as an item of its own."))
            } else {
                Ok(())
            }
        })
    }

    fn same(left: &Value, right: &Value) -> bool {
        Self::decode(left) == Self::decode(right)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn every_spelling_of_a_time_is_one(days in 0..4u64, hours in 0..24u64, seconds in 0..3600u64) {
            let total = (days * 24 + hours) * 3600 + seconds;
            let shown = Clock::canonical(&total.to_string()).unwrap();
            let clock = format!("{days} {hours:02}:{:02}:{:02}", seconds / 60, seconds % 60);
            prop_assert_eq!(Clock::seconds(&shown), Some(total));
            for text in [clock, format!("{total}s"), shown.clone()] {
                prop_assert_eq!(&Clock::canonical(&text).unwrap(), &shown);
            }
        }
    }
}
