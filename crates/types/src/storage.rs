//! The kinds of block device and of RAID.

use serde::Deserialize;
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockDeviceKind {
    Physical,
    /// The device of a RAID, or a logical volume.
    Virtual,
    /// A kind that a later MAAS has added.
    #[default]
    #[serde(other)]
    Unknown,
}

/// It is printed and parsed as `1`, and MAAS writes it as `raid-1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, EnumString)]
pub enum RaidLevel {
    #[serde(rename = "raid-0")]
    #[strum(serialize = "0")]
    Raid0,
    #[serde(rename = "raid-1")]
    #[strum(serialize = "1")]
    Raid1,
    #[serde(rename = "raid-5")]
    #[strum(serialize = "5")]
    Raid5,
    #[serde(rename = "raid-6")]
    #[strum(serialize = "6")]
    Raid6,
    #[serde(rename = "raid-10")]
    #[strum(serialize = "10")]
    Raid10,
    /// A level that a later MAAS has added.
    #[default]
    #[serde(other)]
    #[strum(serialize = "unknown")]
    Unknown,
}

/// When a bcache writes to its backing device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CacheMode {
    Writeback,
    Writethrough,
    Writearound,
    /// A mode that a later MAAS has added.
    #[default]
    #[serde(other)]
    Unknown,
}
