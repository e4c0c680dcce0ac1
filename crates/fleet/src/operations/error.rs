//! Why an order was refused, or failed. Each `machine` is a label.

use explain::Explain;
use maas::Status;

use crate::Error;
use crate::bmc::BmcError;
use crate::releases::EraseObstacle;

#[derive(Debug, thiserror::Error)]
pub enum OperationError {
    #[error("{}", .0.detail())]
    Fleet(#[from] Error),
    #[error("{}\n\nThe machine is left as it is.", .0.detail())]
    Bmc(Box<BmcError>),
    #[error("{machine} is {status}, and {user} has it. It is left as it is. Use that user's key.")]
    Anothers { machine: String, status: Status, user: String },
    #[error("{machine} is left as it is, because {reason}.")]
    Refused { machine: String, reason: String },
    #[error("{machine} is left as it is, because {harm}. To go ahead, set `{argument} = true`.")]
    NoConsent { machine: String, argument: &'static str, harm: String },
    #[error("{machine} is left as it is. {reason}")]
    WouldNotErase { machine: String, reason: EraseObstacle },
    #[error("{machine} is {status}.\n\n{cause}")]
    Failed { summary: &'static str, machine: String, status: Status, cause: String },
}

impl From<maas::Error> for OperationError {
    fn from(error: maas::Error) -> Self {
        Self::Fleet(error.into())
    }
}

impl Explain for OperationError {
    fn summary(&self) -> String {
        match self {
            Self::Fleet(cause) => cause.summary(),
            Self::Bmc(cause) => cause.summary(),
            Self::Anothers { .. } => "Another user has the machine".into(),
            Self::Refused { .. } => "The action does not fit the machine".into(),
            Self::NoConsent { argument, .. } => format!("The action needs {argument}"),
            Self::WouldNotErase { .. } => "MAAS would not erase the disks as asked".into(),
            Self::Failed { summary, .. } => (*summary).into(),
        }
    }

    fn detail(&self) -> String {
        self.to_string()
    }

    fn wrapped(&self) -> Option<&dyn Explain> {
        match self {
            Self::Fleet(cause) => Some(cause),
            Self::Bmc(cause) => Some(&**cause),
            _ => None,
        }
    }

    fn suspects(&self) -> Vec<String> {
        match self {
            Self::NoConsent { argument, .. } => vec![(*argument).to_owned()],
            _ => self.wrapped().map(Explain::suspects).unwrap_or_default(),
        }
    }
}
