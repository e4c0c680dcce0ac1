//! What can go wrong, and what to do about it.

use explain::Explain;
use maas::{Status, SystemId};

use crate::{NetworkError, STILL_IN_USE, Users};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Maas(#[from] maas::Error),
    #[error(transparent)]
    Network(#[from] NetworkError),
    #[error(
        "{} Nothing was deleted. Remove or move them first, in an apply of their own, or set \
         `keep_on_destroy = true` to leave it in MAAS",
        .0.sentence()
    )]
    InUse(Users),
    #[error("MAAS accepted the change of tag {tag}, but not for {}", machines.join(", "))]
    TagIgnored { tag: String, machines: Vec<SystemId> },
    #[error("{reference:?} could mean {}. Use an id that fits only one", candidates.join(" or "))]
    Ambiguous { noun: &'static str, reference: String, candidates: Vec<String> },
    #[error(
        "timed out waiting for {what}. Apply again, or allow more time in the `timeouts` block \
         or an action's `timeout`"
    )]
    TimedOut { what: String },
    #[error(
        "machine {machine} is locked. Unlock it in MAAS, or destroy its maas_machine_lock first"
    )]
    Locked { machine: String },
    #[error("the interfaces of {machine} cannot be changed: {reason}")]
    Refused { machine: String, reason: Refusal },
    #[error(
        "{file} records work that a run has not finished, but is damaged or from a newer provider. It \
         was not acted on. Upgrade the provider, or check that work by hand and remove the record \
         with {removal}"
    )]
    UnreadableRecord { file: String, removal: String },
    /// Closing failed, and may succeed when it is tried again.
    #[error(
        "the edit window of {machine} is still open, so MAAS may show the machine as Testing or \
         Broken and with manual power. The host was not touched. Apply again to \
         close it. The cause was: {cause}"
    )]
    WindowOpen { machine: String, cause: Box<Error> },
    #[error(
        "{name} has lent out {addresses}, and has not got it back. The next apply \
         puts it back. The cause was: {cause}"
    )]
    Handover { name: String, addresses: String, cause: Box<Error> },
    #[error(
        "MAAS cannot reach VM host {host}, or is not let in. Check its address and credentials. LXD \
         needs a certificate that it trusts, or its trust password. MAAS reports: {reason}"
    )]
    VmHostUnusable { host: String, reason: String },
    /// Closing needs a person.
    #[error("the edit window of {machine} needs attention: {advice}")]
    WindowStuck { machine: String, advice: String },
}

/// Why the interfaces of a machine cannot be changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "it is Deployed. Set `edit_deployed_machines = true` in the provider block to change \
         MAAS's records of a running host, or release the machine first"
    )]
    NotEnabled,
    #[error("it is locked. Unlock it first")]
    Locked,
    #[error("it is deployed by {0}. Use that user's API key, or release the machine first")]
    OtherOwner(String),
    #[error("it runs an ephemeral deployment, which MAAS could restart. Release it first")]
    Ephemeral,
    #[error("it is a Deployed VM of the VM host {0}, which controls its power. Release it first")]
    Composed(String),
    #[error(
        "this MAAS has dropped its power driver, {0}, so its BMC settings could not be put back \
         after the edit. Give it another power type first"
    )]
    DriverRemoved(String),
    #[error(
        "its status is {0}. Apply again when it is New, Ready, Allocated, Broken, Failed testing \
         or Deployed"
    )]
    Status(Status),
}

impl Explain for Error {
    fn summary(&self) -> String {
        match self {
            Self::Maas(error) => error.summary(),
            Self::Network(error) => error.summary(),
            Self::InUse(_) => STILL_IN_USE.into(),
            Self::TagIgnored { .. } => "MAAS did not apply machines".into(),
            Self::Ambiguous { noun, .. } => format!("Ambiguous {noun}"),
            Self::TimedOut { .. } => "Timed out".into(),
            Self::Locked { .. } => "The machine is locked".into(),
            Self::Refused { .. } => "Interfaces cannot be changed".into(),
            Self::UnreadableRecord { .. } => "Unreadable recovery record".into(),
            Self::VmHostUnusable { .. } => "MAAS cannot use the VM host".into(),
            Self::WindowOpen { .. } => "Edit window is still open".into(),
            Self::Handover { .. } => "A DNS name lacks an address".into(),
            Self::WindowStuck { .. } => "Edit window needs attention".into(),
        }
    }

    fn suspects(&self) -> Vec<String> {
        match self {
            Self::Network(error) => error.suspects(),
            _ => self.maas().map(Explain::suspects).unwrap_or_default(),
        }
    }

    fn is_passing(&self) -> bool {
        match self {
            Self::Network(error) => error.is_passing(),
            _ => self.is_timed_out() || self.maas().is_some_and(Explain::is_passing),
        }
    }
}

impl Error {
    pub fn maas(&self) -> Option<&maas::Error> {
        match self {
            Self::Maas(error) => Some(error),
            _ => None,
        }
    }

    pub fn is_gone(&self) -> bool {
        self.maas().is_some_and(maas::Error::is_gone)
    }

    pub fn is_cancelled(&self) -> bool {
        self.maas().is_some_and(maas::Error::is_cancelled)
    }

    pub fn is_timed_out(&self) -> bool {
        matches!(self, Self::TimedOut { .. }) || self.maas().is_some_and(maas::Error::is_timed_out)
    }

    pub(crate) fn gone(system_id: &SystemId) -> Self {
        maas::Error::Gone { reason: format!("machine {system_id} no longer exists") }.into()
    }
}

/// The one match of a reference, if any. `name` describes a candidate when there are several.
pub fn only<T>(
    noun: &'static str,
    reference: &str,
    matches: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> String,
) -> Result<Option<T>> {
    let mut matches: Vec<T> = matches.into_iter().collect();
    if matches.len() > 1 {
        let candidates = matches.iter().map(name).collect();
        return Err(Error::Ambiguous { noun, reference: reference.to_owned(), candidates });
    }
    Ok(matches.pop())
}

/// Refuses a locked machine before any write is sent to it.
pub fn require_unlocked(machine: &maas::Machine) -> Result<()> {
    if machine.locked { Err(Error::Locked { machine: label(machine) }) } else { Ok(()) }
}

/// Names a machine in a message.
pub fn label(machine: &maas::Machine) -> String {
    format!("{} ({})", machine.hostname, machine.system_id)
}
