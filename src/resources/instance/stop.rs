//! Tells an interruption from a failure. Only a failure may give a machine back.

use super::Instance;
use crate::prelude::*;
use explain::Explain;
use plugin::model::Key;

/// Why work on a machine ended early.
pub enum Stop {
    /// Ctrl-C, the time limit or an outage. Nothing says that the machine is at fault.
    Interrupted(Diagnostic),
    Failed(Diagnostic),
}

impl From<fleet::Error> for Stop {
    fn from(error: fleet::Error) -> Self {
        if error.is_passing() {
            Self::Interrupted(error.into())
        } else {
            Self::Failed(error.into())
        }
    }
}

impl From<api::Error> for Stop {
    fn from(error: api::Error) -> Self {
        fleet::Error::from(error).into()
    }
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error)
    }
}

impl From<Stop> for Diagnostic {
    fn from((Stop::Interrupted(error) | Stop::Failed(error)): Stop) -> Self {
        error
    }
}

impl Stop {
    pub fn by_cause(error: Diagnostic) -> Self {
        if error.is_passing { Self::Interrupted(error) } else { Self::Failed(error) }
    }

    pub fn at<T>(self, key: Key<Instance, T>) -> Self {
        match self {
            Self::Failed(error) => Self::Failed(error.at(key)),
            interrupted => interrupted,
        }
    }
}
