//! What stops a reinstall. Each `machine` is a label.

use explain::Explain;
use maas::Status;

use crate::Error;

#[derive(Debug, thiserror::Error)]
pub enum ReinstallError {
    #[error("{}", .0.detail())]
    Fleet(Box<Error>),
    #[error("{machine} cannot be reinstalled: {obstacle}.")]
    Refused { machine: String, obstacle: Obstacle },
    #[error(
        "{machine} was taken by somebody else, or deleted, before it could be allocated again. The \
         next plan gives the instance another machine, if one fits."
    )]
    Lost { machine: String },
    #[error("The status of {machine} is {status}.\n\n{events}")]
    Failed { machine: String, status: Status, events: String },
    #[error(
        "{machine} cannot keep its address {address}, and gets another at the next apply. {cause}"
    )]
    AddressLost { machine: String, address: String, cause: String },
    #[error("{machine} is Deployed, but accepts no connection on {target}: {cause}.")]
    NotReady { machine: String, target: String, cause: String },
    #[error(
        "The reinstall of {failed} has failed, which stops the group {group:?}. This member was \
         left running."
    )]
    Stopped { group: String, failed: String },
    #[error(
        "The group {group:?} may have {limit} down, and no run is repairing these:\n{down}\n\nThis \
         member was left running. Repair them first, or raise `max_unavailable`. If this plan \
         repairs them too, Terraform had not got to them yet: apply again."
    )]
    Blocked { group: String, limit: usize, down: String },
}

/// Why a machine is not released.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "it is a VM of the VM host {0}, and MAAS may delete it when it is released. Apply with \
         `-replace`"
    )]
    Composed(String),
    #[error(
        "it has not passed commissioning, so a release would leave it New. Release and commission \
         it, or apply with `-replace` and `commission = true`"
    )]
    NotCommissioned,
    #[error("it runs the VM host {0}. Remove that from MAAS first")]
    RunsVmHost(String),
    #[error("it is deployed by {0}, and would change hands. Use that user's API key")]
    OtherOwner(String),
    #[error(
        "MAAS does not show that this instance deployed it. Plan again. If it is yours, release it \
         in MAAS first"
    )]
    Unproven,
    #[error("its status is {0}. Bring it back to Deployed in MAAS, and plan again")]
    Status(Status),
    #[error("an action has marked it broken. Run maas_mark_fixed, or apply with `-replace`")]
    MarkedBroken,
    #[error("an action has given it up. To deploy the instance again, apply with `-replace`")]
    GivenUp,
    #[error("it has no power type, so MAAS could not start it")]
    NoPower,
    #[error("MAAS has no image {image} for {architecture}. It has {others}")]
    NoImage { image: String, architecture: String, others: String },
    #[error("MAAS has no kernel {kernel} for {image}")]
    NoKernel { image: String, kernel: String },
}

impl<E: Into<Error>> From<E> for ReinstallError {
    fn from(error: E) -> Self {
        Self::Fleet(Box::new(error.into()))
    }
}

impl Explain for ReinstallError {
    fn summary(&self) -> String {
        match self {
            Self::Fleet(error) => return error.summary(),
            Self::Refused { .. } => "The machine cannot be reinstalled",
            Self::Lost { .. } => "The machine was lost during its reinstall",
            Self::Failed { .. } => "The reinstall failed",
            Self::AddressLost { .. } => "The machine has lost an address",
            Self::NotReady { .. } => "The host is not ready",
            Self::Stopped { .. } => "The group was stopped",
            Self::Blocked { .. } => "Too many of the group are down",
        }
        .into()
    }

    fn detail(&self) -> String {
        self.to_string()
    }

    fn wrapped(&self) -> Option<&dyn Explain> {
        match self {
            Self::Fleet(error) => Some(&**error),
            _ => None,
        }
    }
}
