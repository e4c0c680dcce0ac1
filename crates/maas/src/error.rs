//! What can go wrong, in terms that a caller can act on.

use std::fmt;

use explain::Explain;
use types::SystemId;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The connection setting that an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Url,
    ApiVersion,
    Key,
    CaCert,
    MaxConcurrentRequests,
}

/// One complaint about a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldError {
    /// MAAS's name for the field; `None` when it is about the whole request.
    pub field: Option<String>,
    pub message: String,
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "{field}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// A failed call. No variant holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{reason}")]
    Config { setting: Setting, reason: String },
    #[error("cannot reach MAAS at {url}: {reason}")]
    Unreachable { url: String, reason: String },
    #[error(
        "the TLS certificate of {url} is not trusted: {reason}. \
         Check the URL's host name, and give the certificate of the CA that signed it"
    )]
    UntrustedCertificate { url: String, reason: String },
    #[error("the server answered with a redirect, which is never followed; use the URL {to}")]
    Redirected { to: String },
    #[error("{url} does not look like a MAAS API: {reason}")]
    NotMaas { url: String, reason: String },
    #[error("MAAS rejected the API key; check that it is complete and was made on this MAAS")]
    BadKey,
    #[error(
        "MAAS rejected the request's timestamp: this computer's clock is {} seconds behind \
         MAAS's. Synchronise both clocks",
        seconds.map_or("over 300".into(), |seconds| seconds.to_string())
    )]
    ClockSkew { seconds: Option<u64> },
    #[error("MAAS refused, and the API key is not an administrator's: {reason}")]
    NotAdmin { reason: String },
    #[error("machine {hostname} ({system_id}) is locked; unlock it to change it")]
    Locked { system_id: SystemId, hostname: String },
    #[error("MAAS forbids this: {reason}")]
    Forbidden { reason: String },
    /// MAAS itself says that the object does not exist.
    #[error("MAAS does not have it: {reason}")]
    Gone { reason: String },
    #[error("MAAS refused the request: {}", join(problems))]
    Invalid { problems: Vec<FieldError> },
    /// The status of the machine does not allow the operation, or no machine matches.
    #[error("MAAS refused: {reason}")]
    Conflict { reason: String },
    #[error(
        "MAAS kept answering that the request conflicts with another (HTTP {status}). Try again \
         when it is less busy; if this sets a BMC, check that no other machine has the same one"
    )]
    Busy { status: u16 },
    /// MAAS may have changed the machine before it tried the BMC, so read the machine again.
    #[error("MAAS cannot reach the BMC: {reason}")]
    BmcUnreachable { reason: String },
    #[error("MAAS reports: {reason}")]
    VmHostFailed { reason: String },
    #[error("MAAS failed with HTTP {status}: {reason}")]
    Server { status: u16, reason: String },
    #[error("this needs MAAS {since} or later")]
    Unsupported { since: &'static str },
    #[error("MAAS's reply cannot be read: {reason}")]
    BadReply { reason: String },
    #[error("MAAS's reply is larger than the limit of {limit} bytes")]
    TooLarge { limit: usize },
    /// Interrupted before anything was changed by this call.
    #[error("interrupted")]
    Cancelled,
    /// The gate refused the write.
    #[error(
        "this run was silent for so long that another may have taken over its unfinished work, so it \
         writes nothing more. Apply again"
    )]
    Superseded,
    /// Out of time before anything was changed by this call.
    #[error(
        "timed out waiting for MAAS{}",
        last.as_ref().map_or(String::new(), |last| format!("; the last error was: {last}"))
    )]
    TimedOut { last: Option<Box<Error>> },
    /// A write was sent, and it is not known whether MAAS applied it.
    #[error(
        "MAAS gave no clear answer, so {what}. Check in MAAS before trying again. \
         The cause was: {cause}"
    )]
    Unclear { what: String, cause: Box<Error> },
}

fn join(problems: &[FieldError]) -> String {
    problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

/// How MAAS words the violation of a unique key.
const TAKEN: [&str; 6] = [
    "already exists",
    "already in use",
    "already in-use",
    "already has an interface",
    "must be unique",
    "conflicts with an existing",
];

impl Error {
    pub(super) fn config(setting: Setting, reason: impl Into<String>) -> Self {
        Self::Config { setting, reason: reason.into() }
    }

    pub(super) fn invalid(field: Option<&str>, message: impl Into<String>) -> Self {
        let problem = FieldError { field: field.map(str::to_owned), message: message.into() };
        Self::Invalid { problems: vec![problem] }
    }

    /// The connection setting to correct, if the fault lies in one.
    pub fn setting(&self) -> Option<Setting> {
        match self {
            Self::Config { setting, .. } => Some(*setting),
            Self::Unreachable { .. } | Self::Redirected { .. } | Self::NotMaas { .. } => {
                Some(Setting::Url)
            }
            Self::UntrustedCertificate { .. } => Some(Setting::CaCert),
            Self::BadKey | Self::NotAdmin { .. } => Some(Setting::Key),
            _ => None,
        }
    }

    /// The complaints of a refused request.
    pub fn problems(&self) -> &[FieldError] {
        match self {
            Self::Invalid { problems } => problems,
            _ => &[],
        }
    }

    /// The fields that MAAS complained about, under MAAS's names, each once.
    pub fn fields(&self) -> Vec<&str> {
        let mut fields: Vec<_> =
            self.problems().iter().filter_map(|p| p.field.as_deref()).collect();
        fields.dedup();
        fields
    }

    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Gone { .. })
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Cancelled)
    }

    pub fn is_timed_out(&self) -> bool {
        matches!(self, Self::TimedOut { .. })
    }

    /// An outage or overload that outlasted the call, and that a later call may not meet.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Server { status, .. } => *status >= 500,
            Self::Unreachable { .. } | Self::Busy { .. } | Self::BadReply { .. } => true,
            other => other.is_timed_out(),
        }
    }

    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Conflict { .. })
    }

    /// Any 403: not an administrator, not the owner, or locked.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Forbidden { .. } | Self::NotAdmin { .. } | Self::Locked { .. })
    }

    /// Another object has the name, VID, CIDR, MAC, address or span.
    pub fn is_taken(&self) -> bool {
        self.problems().iter().any(|p| TAKEN.iter().any(|words| p.message.contains(words)))
    }

    pub fn is_unclear(&self) -> bool {
        matches!(self, Self::Unclear { .. })
    }
}

impl Explain for Error {
    fn summary(&self) -> String {
        let summary = match self {
            Self::Config { .. } => "Invalid provider setting",
            Self::Unreachable { .. } => "Cannot reach MAAS",
            Self::UntrustedCertificate { .. } => "MAAS's certificate is not trusted",
            Self::Redirected { .. } => "MAAS is at another URL",
            Self::NotMaas { .. } => "The URL is not that of a MAAS",
            Self::BadKey => "MAAS rejected the API key",
            Self::ClockSkew { .. } => "The clocks disagree",
            Self::NotAdmin { .. } => "This needs an administrator's key",
            Self::Locked { .. } => "The machine is locked",
            Self::Gone { .. } => "The object is gone",
            Self::Forbidden { .. } | Self::Invalid { .. } | Self::Conflict { .. } => "MAAS refused",
            Self::BmcUnreachable { .. } => "The BMC does not answer",
            Self::VmHostFailed { .. } => "The VM host failed",
            Self::Unsupported { .. } => "This MAAS is too old",
            Self::Cancelled => "Interrupted",
            Self::Superseded => "Another run has taken over",
            Self::TimedOut { .. } => "Timed out",
            Self::Unclear { .. } => "The outcome is not known",
            _ => "MAAS failed",
        };
        summary.to_owned()
    }

    fn suspects(&self) -> Vec<String> {
        self.fields().into_iter().map(str::to_owned).collect()
    }

    fn is_passing(&self) -> bool {
        match self {
            // MAAS answers some bad input with 500.
            Self::Server { status: 500, .. } => false,
            Self::Superseded => true,
            _ => self.is_cancelled() || self.is_transient() || self.is_unclear(),
        }
    }
}
