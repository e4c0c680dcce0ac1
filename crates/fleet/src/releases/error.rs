//! What stops a release, and what it reports on the way. Each `machine` is a label.

use explain::Explain;
use maas::Status;

use crate::allocations::WiringFailure;
use crate::{Error, Failure};

pub enum ReleaseError {
    Fleet(Error),
    /// MAAS releases no machine in this status. Nothing was changed.
    WrongStatus {
        machine: String,
        status: Status,
    },
    /// Nothing was changed.
    RunsVmHost {
        machine: String,
        host: String,
    },
    /// Nothing was changed.
    WouldNotErase {
        machine: String,
        reason: EraseObstacle,
    },
    /// Somebody changed the machine between two steps, and it was not released.
    ChangedHands {
        machine: String,
    },
    Failed {
        machine: String,
        status: Status,
        events: String,
    },
    /// An outage, a timeout or an interruption stopped the putting back.
    Interrupted(Box<RestoreError>),
    /// The machine keeps these static addresses of the instance's.
    AddressesLeft {
        machine: String,
        addresses: Vec<String>,
        cause: Box<RestoreError>,
    },
}

/// Why MAAS would not erase the disks as asked.
#[derive(Debug)]
pub enum EraseObstacle {
    Dpu,
    /// The site erases in its own way, which is not the secure erase that was asked for.
    SiteIsNotSecure,
    /// The site erases in its own way, which is a quick erase.
    SiteIsQuick,
}

impl std::fmt::Display for EraseObstacle {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (setting, remedy) = match self {
            Self::Dpu => return out.write_str("It is a DPU, whose disks MAAS does not erase."),
            Self::SiteIsNotSecure => {
                ("`disk_erase_with_secure_erase` is off", "drop `secure_erase`")
            }
            Self::SiteIsQuick => (
                "`disk_erase_with_quick_erase` is on",
                "accept a quick erase with `quick_erase = true`",
            ),
        };
        write!(
            out,
            "With `enable_disk_erasing_on_release`, MAAS erases in its own way whatever a release \
             asks for, and its setting {setting}. Change either setting in MAAS, or {remedy}."
        )
    }
}

/// Why a name, a tag or a link was not put back.
pub enum RestoreError {
    Fleet(Error),
    Wiring(WiringFailure),
    /// The machine's links cannot be changed in this status.
    InUse(Status),
}

pub enum ReleaseEvent {
    Releasing {
        machine: String,
    },
    /// MAAS does not show that the instance deployed the machine, so it is not released.
    Unproven {
        machine: String,
        status: Status,
    },
    /// The release goes on without putting everything back.
    NotPutBack {
        machine: String,
        cause: RestoreError,
    },
}

impl<E: Into<Error>> From<E> for ReleaseError {
    fn from(error: E) -> Self {
        Self::Fleet(error.into())
    }
}

impl From<Error> for RestoreError {
    fn from(error: Error) -> Self {
        Self::Fleet(error)
    }
}

impl RestoreError {
    pub(super) fn is_interruption(&self) -> bool {
        matches!(self, Self::Fleet(cause) | Self::Wiring(Failure::Failed { cause, .. }) if cause.is_passing())
    }
}
