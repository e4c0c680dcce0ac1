//! The status of a machine.

use std::fmt;

use crate::decode::{Decode, Decoded};

macro_rules! statuses {
    ($($number:literal $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Status {
            $($variant,)*
            /// A number that this version does not know; -1 if the reply had none.
            Other(i64),
        }

        impl Status {
            /// Every known status, with MAAS's number and name for it.
            pub const KNOWN: &[(Self, i64, &str)] = &[$((Self::$variant, $number, $name),)*];
        }
    };
}

statuses! {
    0 New "New",
    1 Commissioning "Commissioning",
    2 FailedCommissioning "Failed commissioning",
    3 Missing "Missing",
    4 Ready "Ready",
    5 Reserved "Reserved",
    6 Deployed "Deployed",
    7 Retired "Retired",
    8 Broken "Broken",
    9 Deploying "Deploying",
    10 Allocated "Allocated",
    11 FailedDeployment "Failed deployment",
    12 Releasing "Releasing",
    13 FailedReleasing "Releasing failed",
    14 DiskErasing "Disk erasing",
    15 FailedDiskErasing "Failed disk erasing",
    16 RescueMode "Rescue mode",
    17 EnteringRescueMode "Entering rescue mode",
    18 FailedEnteringRescueMode "Failed to enter rescue mode",
    19 ExitingRescueMode "Exiting rescue mode",
    20 FailedExitingRescueMode "Failed to exit rescue mode",
    21 Testing "Testing",
    22 FailedTesting "Failed testing",
}

impl Status {
    /// Reads a name as MAAS shows it or as its filters take it, in any case.
    pub fn from_name(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        let is_it = |(status, _, name): &&(Self, i64, &str)| {
            name.eq_ignore_ascii_case(&text)
                || status.filter_name() == text.replace([' ', '-'], "_")
        };
        Self::KNOWN.iter().find(is_it).map(|known| known.0)
    }

    /// The name in list filters: the variant's, in snake case.
    pub fn filter_name(self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars() {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase());
        }
        name
    }
}

/// Not `New`: a guard must not take a machine of unknown status for an unused one.
impl Default for Status {
    fn default() -> Self {
        Self::Other(-1)
    }
}

impl Decode for Status {
    fn decode(value: &serde_json::Value) -> Decoded<Self> {
        let number = i64::decode(value)?;
        let known = Self::KNOWN.iter().find(|known| known.1 == number);
        Ok(known.map_or(Self::Other(number), |known| known.0))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, Self::KNOWN.iter().find(|known| known.0 == *self)) {
            (Self::Other(number), _) => write!(f, "unknown status {number}"),
            (_, known) => f.write_str(known.map_or("", |known| known.2)),
        }
    }
}
