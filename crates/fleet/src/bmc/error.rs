//! Why BMC settings were refused, not stored, or do not work.

use explain::Explain;

use crate::Error;

#[derive(Debug, thiserror::Error)]
pub enum BmcError {
    #[error("{}", .0.detail())]
    Fleet(#[from] Error),
    #[error(
        "The power settings for {own} lead to the BMC of {other}, so a power action for one would \
         hit the other. Correct the address. If the BMC has moved, first give {other} its new \
         address, or manual power. Nothing was changed."
    )]
    Taken { own: String, other: String },
    #[error(
        "{machine} shares these power settings with the VM host {host} and all its VMs. Change them \
         on the VM host. Nothing was changed."
    )]
    OfVmHost { machine: String, host: String },
    /// It names no values, since any of them may be a secret.
    #[error(
        "MAAS accepted the request, but holds another value for: {}.{}",
        keys.join(", "),
        if *shares_password { " A machine that joins others on one BMC gets their password." } else { "" }
    )]
    NotStored { keys: Vec<String>, shares_password: bool },
    /// Nothing answers at the BMC's address.
    #[error(
        "MAAS tried the BMC of {machine}: {cause}. Check the address, and that a rack controller \
         can reach it. Check the password too: with Redfish, or a BMC that is on no rack \
         controller's subnet, MAAS reports a refused login in the same way."
    )]
    Silent { machine: String, cause: String },
    /// The BMC refuses the login, or its driver fails without saying why.
    #[error(
        "MAAS tried the BMC of {machine}: {cause}. Check the credentials, the address and the \
         driver's parameters. The rack controller's log may say more."
    )]
    Unusable { machine: String, cause: String },
    #[error(
        "MAAS tried the BMC of {machine}: {cause}. The rack controller {rack} is down. Start it, \
         and apply again."
    )]
    RackDown { machine: String, cause: String, rack: String },
}

impl From<maas::Error> for BmcError {
    fn from(error: maas::Error) -> Self {
        Self::Fleet(error.into())
    }
}

impl Explain for BmcError {
    fn summary(&self) -> String {
        match self {
            Self::Fleet(error) => return error.summary(),
            Self::Taken { .. } => "Another machine has this BMC",
            Self::OfVmHost { .. } => "The BMC is a VM host's",
            Self::NotStored { .. } => "MAAS did not apply the power settings",
            Self::Silent { .. } => "The BMC does not answer",
            Self::Unusable { .. } | Self::RackDown { .. } => "MAAS cannot use the BMC",
        }
        .into()
    }

    fn detail(&self) -> String {
        self.to_string()
    }

    fn wrapped(&self) -> Option<&dyn Explain> {
        match self {
            Self::Fleet(error) => Some(error),
            _ => None,
        }
    }
}

/// A change of settings that failed.
#[derive(Debug)]
pub struct ChangeError {
    pub stage: Stage,
    pub cause: BmcError,
    /// What became of the earlier settings, if they had to be put back.
    pub put_back: Option<Box<PutBack>>,
}

/// The part of a change that failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// A read, a check or the recovery record, and so not the settings themselves.
    Other,
    /// MAAS refused the settings, and nothing was changed.
    Refused,
    /// MAAS may hold neither the earlier settings nor the wanted ones.
    Unconfirmed,
    /// MAAS held the settings, but could not ask the BMC with them.
    Probe,
}

impl ChangeError {
    pub(super) fn new(stage: Stage, cause: impl Into<BmcError>) -> Self {
        Self { stage, cause: cause.into(), put_back: None }
    }
}

impl<E: Into<BmcError>> From<E> for ChangeError {
    fn from(cause: E) -> Self {
        Self::new(Stage::Other, cause)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PutBack {
    #[error("The earlier power settings were put back.")]
    Done,
    #[error("The machine had no power type, and now has manual power.")]
    Manual,
    #[error("The earlier power settings are not back yet; the next apply sees to it. {}: {}", .0.summary(), .0)]
    Failed(BmcError),
    #[error("MAAS had these settings already, and keeps them.")]
    NotNeeded,
}

/// A warning about the machine with this label.
#[derive(Debug, thiserror::Error)]
#[error(
    "A killed run had changed the BMC of {0}. Its earlier settings are back, apart from the \
     password and other secrets, which only that run's API key can read. Set them again, unless \
     this apply does."
)]
pub struct SecretsLost(pub(super) String);

impl Explain for SecretsLost {
    fn summary(&self) -> String {
        "A BMC's secrets were not put back".into()
    }
}
