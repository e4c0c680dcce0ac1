//! The statuses of a machine and of its scripts.

use strum::{EnumMessage, EnumString};

use super::Id;

/// Parses from the spelling of a list's filter. The message is the `status_name` of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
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
}

impl Status {
    pub fn name(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }

    pub fn is_releasable(self) -> bool {
        use Status::*;
        matches!(
            self,
            Allocated
                | Reserved
                | Broken
                | Deploying
                | Deployed
                | FailedDeployment
                | FailedDiskErasing
                | FailedReleasing
        )
    }

    /// In these, MAAS shows only the copies of filesystems that an allocation has made.
    pub fn shows_copies(self) -> bool {
        use Status::*;
        self.is_testing_or_rescue()
            || (Deploying as u8..=FailedDiskErasing as u8).contains(&(self as u8))
            || matches!(self, Deployed | FailedTesting)
    }

    /// MAAS does not record these as a machine's previous status, so that it can go back to the
    /// status that it had before them.
    pub fn is_testing_or_rescue(self) -> bool {
        self == Self::Testing
            || (Self::RescueMode as u8..Self::Testing as u8).contains(&(self as u8))
    }

    /// Whether the host is doing something that it will report the end of.
    pub fn is_in_progress(self) -> bool {
        use Status::*;
        matches!(self, Commissioning | Testing | Deploying | DiskErasing | EnteringRescueMode)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Pending,
    Passed,
    Failed,
    Aborted,
}

/// One run of the commissioning, testing or installation scripts.
#[derive(Clone, Copy)]
pub struct ScriptSet {
    pub id: Id,
    pub outcome: Outcome,
}

impl ScriptSet {
    pub fn pending(id: Id) -> Option<Self> {
        Some(Self { id, outcome: Outcome::Pending })
    }

    /// Gives a pending run its outcome.
    pub fn end(set: &mut Option<Self>, outcome: Outcome) {
        if let Some(set) = set.as_mut().filter(|set| set.outcome == Outcome::Pending) {
            set.outcome = outcome;
        }
    }
}
