//! Why a machine was not switched on or off.

use explain::Explain;
use maas::{PowerState, Status};

use crate::bmc::BmcError;

#[derive(Debug, thiserror::Error)]
pub enum PowerError {
    #[error(transparent)]
    Failed(BmcError),
    #[error(
        "MAAS can ask the OS to shut down only through IPMI. Its {power_type} driver would cut the \
         power. Shut the host down yourself, or set `stop_mode = \"hard\"`."
    )]
    NoSoftStop { power_type: String },
    #[error("{machine} is not powered {wanted}, because {reason}")]
    Refused { machine: String, wanted: PowerState, reason: Obstacle },
    #[error("{cause}\n\nMAAS was told to power {machine} {wanted}, but has not seen it {wanted}.")]
    Unconfirmed { machine: String, wanted: PowerState, cause: Box<BmcError> },
}

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "it is {0}, not Deployed.\n\nA deployment powers it on. Leave `state` unset until then, or \
         set it in a second maas_power whose `machine` is the maas_instance's id."
    )]
    NotDeployed(Status),
    #[error("its status is {0}.")]
    Status(Status),
    #[error("{0}.")]
    CannotStart(StartObstacle),
    #[error("that could not be undone: {0}.")]
    CouldNotRestart(StartObstacle),
    #[error("it is a DPU, which MAAS never powers off.")]
    Dpu,
    #[error("MAAS has no BMC for it.")]
    NoBmc,
    #[error("its driver cannot tell whether it is running, and would restart it if so.")]
    MayBeRunning,
}

/// Why a Deployed machine that is off would not come back as it was.
#[derive(Debug, thiserror::Error)]
pub enum StartObstacle {
    #[error("MAAS powers on no machine without an owner")]
    NoOwner,
    #[error("it runs from memory, and MAAS would boot it afresh without its user data")]
    Ephemeral,
    #[error("MAAS powers on a machine on one of its DHCP VLANs only if it has a link to a subnet")]
    NoSubnet,
    #[error("this MAAS powers on only a machine for which it has an OS and a link on record")]
    NoOs,
}

impl<E: Into<BmcError>> From<E> for PowerError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl Explain for PowerError {
    fn summary(&self) -> String {
        match self {
            Self::Failed(cause) => cause.summary(),
            Self::Unconfirmed { cause, .. } => cause.summary(),
            Self::NoSoftStop { .. } => "No soft stop for this power type".into(),
            Self::Refused { wanted, .. } => format!("The machine cannot be powered {wanted}"),
        }
    }

    fn detail(&self) -> String {
        self.to_string()
    }

    fn wrapped(&self) -> Option<&dyn Explain> {
        match self {
            Self::Failed(cause) => Some(cause),
            Self::Unconfirmed { cause, .. } => Some(&**cause),
            Self::NoSoftStop { .. } | Self::Refused { .. } => None,
        }
    }
}
