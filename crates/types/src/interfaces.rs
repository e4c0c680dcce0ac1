//! The kinds of interface and of link.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum InterfaceKind {
    Physical,
    Bond,
    Vlan,
    Bridge,
    /// MAAS's own `unknown`, or a kind that a later MAAS has added.
    #[default]
    #[serde(other)]
    Unknown,
}

/// How a link gets its address.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum LinkMode {
    /// MAAS picks a static address at deployment.
    Auto,
    Dhcp,
    Static,
    /// No address. MAAS adds one of these to a connected interface that has no other link.
    LinkUp,
    /// A mode that a later MAAS has added.
    #[default]
    #[serde(other)]
    Unknown,
}

impl LinkMode {
    /// The name in upper case, as MAAS's requests and our configurations have it.
    pub fn upper_case(self) -> String {
        self.to_string().to_ascii_uppercase()
    }
}
