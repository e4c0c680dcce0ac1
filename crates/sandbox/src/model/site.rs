//! What a site gives its machines: scripts, package repositories, DHCP snippets and license keys.

use std::time::SystemTime;

use serde_json::Value;

use super::table::row;
use super::{Id, Key};

/// One version of a script's or a snippet's text.
#[derive(Clone)]
pub struct Revision {
    pub id: Id,
    pub text: String,
    pub comment: Option<String>,
    pub created: SystemTime,
}

/// One of MAAS's numbered choices.
#[derive(PartialEq, Eq)]
pub struct Choice {
    pub number: u8,
    pub title: &'static str,
    /// What a request may call it.
    pub words: &'static [&'static str],
}

const fn choice(number: u8, title: &'static str, words: &'static [&'static str]) -> Choice {
    Choice { number, title, words }
}

pub const COMMISSIONING: Choice =
    choice(0, "Commissioning script", &["commission", "commissioning"]);
pub const TESTING: Choice = choice(2, "Testing script", &["test", "testing"]);
pub const RELEASE: Choice = choice(3, "Release script", &["release"]);

pub const HARDWARE_TYPES: &[Choice; 6] = &[
    choice(0, "Node", &["node", "machine", "controller", "other", "generic"]),
    choice(1, "CPU", &["cpu", "processor"]),
    choice(2, "Memory", &["memory", "ram"]),
    choice(3, "Storage", &["storage", "disk", "ssd"]),
    choice(4, "Network", &["network", "net", "interface"]),
    choice(5, "GPU", &["gpu", "graphics"]),
];

pub const PARALLEL_MODES: &[Choice; 3] = &[
    choice(0, "Disabled", &["disabled", "none"]),
    choice(1, "Run along other instances of this script", &["instance", "name"]),
    choice(2, "Run along any other script.", &["any", "enabled"]),
];

#[derive(Clone)]
pub struct Script {
    pub id: Id,
    pub name: String,
    pub title: String,
    pub description: String,
    pub tags: Vec<String>,
    pub kind: &'static Choice,
    pub hardware_type: &'static Choice,
    pub parallel: &'static Choice,
    pub results: Value,
    pub parameters: Value,
    pub packages: Value,
    pub for_hardware: Vec<String>,
    pub timeout_seconds: u64,
    pub destructive: bool,
    pub may_reboot: bool,
    pub recommission: bool,
    pub apply_configured_networking: bool,
    pub is_built_in: bool,
    /// Oldest first.
    pub history: Vec<Revision>,
}
row!(Script, "Script", |script| vec![Key::Name(script.name.clone())]);

#[derive(Clone, Default)]
pub struct Repository {
    pub id: Id,
    pub name: String,
    pub url: String,
    pub distributions: Vec<String>,
    pub disabled_pockets: Vec<String>,
    pub disabled_components: Vec<String>,
    pub components: Vec<String>,
    pub arches: Vec<String>,
    pub key: String,
    pub disable_sources: bool,
    pub enabled: bool,
    pub is_built_in: bool,
}
row!(Repository, "PackageRepository", |it| vec![Key::Name(it.name.clone())]);

#[derive(Clone, Default)]
pub struct Snippet {
    pub id: Id,
    pub name: String,
    pub description: String,
    pub enabled: bool,
    pub node: Option<Id>,
    pub subnet: Option<Id>,
    pub range: Option<Id>,
    /// Oldest first.
    pub history: Vec<Revision>,
}
row!(Snippet, "DHCPSnippet", |snippet| vec![Key::Name(snippet.name.clone())]);

#[derive(Clone, Default)]
pub struct LicenseKey {
    pub id: Id,
    pub osystem: String,
    pub series: String,
    pub key: String,
}
row!(LicenseKey, "LicenseKey");
