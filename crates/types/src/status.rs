//! The status of a machine.

use std::fmt;

use serde::Deserialize;
use strum::{EnumIter, EnumMessage, FromRepr, IntoEnumIterator, IntoStaticStr};

/// Each status has MAAS's number, and as its `message` the name that MAAS shows.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Deserialize,
    EnumIter,
    EnumMessage,
    FromRepr,
    IntoStaticStr,
)]
#[serde(from = "i64")]
#[strum(serialize_all = "snake_case")]
#[repr(i64)]
pub enum Status {
    #[strum(message = "New")]
    New = 0,
    #[strum(message = "Commissioning")]
    Commissioning = 1,
    #[strum(message = "Failed commissioning")]
    FailedCommissioning = 2,
    #[strum(message = "Missing")]
    Missing = 3,
    #[strum(message = "Ready")]
    Ready = 4,
    #[strum(message = "Reserved")]
    Reserved = 5,
    #[strum(message = "Deployed")]
    Deployed = 6,
    #[strum(message = "Retired")]
    Retired = 7,
    #[strum(message = "Broken")]
    Broken = 8,
    #[strum(message = "Deploying")]
    Deploying = 9,
    #[strum(message = "Allocated")]
    Allocated = 10,
    #[strum(message = "Failed deployment")]
    FailedDeployment = 11,
    #[strum(message = "Releasing")]
    Releasing = 12,
    #[strum(message = "Releasing failed")]
    FailedReleasing = 13,
    #[strum(message = "Disk erasing")]
    DiskErasing = 14,
    #[strum(message = "Failed disk erasing")]
    FailedDiskErasing = 15,
    #[strum(message = "Rescue mode")]
    RescueMode = 16,
    #[strum(message = "Entering rescue mode")]
    EnteringRescueMode = 17,
    #[strum(message = "Failed to enter rescue mode")]
    FailedEnteringRescueMode = 18,
    #[strum(message = "Exiting rescue mode")]
    ExitingRescueMode = 19,
    #[strum(message = "Failed to exit rescue mode")]
    FailedExitingRescueMode = 20,
    #[strum(message = "Testing")]
    Testing = 21,
    #[strum(message = "Failed testing")]
    FailedTesting = 22,
    /// A number that this provider does not know.
    Other(i64),
}

impl Status {
    /// Every status but `Other`, in the order of MAAS's numbers.
    pub fn known() -> impl Iterator<Item = Self> {
        Self::iter().filter(|status| !matches!(status, Self::Other(_)))
    }

    /// Reads a name as MAAS shows it or as its filters take it, in any case.
    pub fn from_name(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        Self::known().find(|status| {
            status.to_string().eq_ignore_ascii_case(&text)
                || status.filter_name() == text.replace([' ', '-'], "_")
        })
    }

    /// The name in list filters.
    pub fn filter_name(self) -> &'static str {
        self.into()
    }
}

/// Not `New`: a guard must not take a machine of unknown status for an unused one.
impl Default for Status {
    fn default() -> Self {
        Self::Other(-1)
    }
}

impl From<i64> for Status {
    fn from(number: i64) -> Self {
        match Self::from_repr(number) {
            None | Some(Self::Other(_)) => Self::Other(number),
            Some(known) => known,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Other(number) => write!(out, "unknown status {number}"),
            known => out.write_str(known.get_message().unwrap_or_default()),
        }
    }
}
