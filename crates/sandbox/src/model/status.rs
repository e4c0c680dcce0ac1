//! The statuses of a machine and of its scripts.

use super::Id;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    New = 0,
    Commissioning = 1,
    FailedCommissioning = 2,
    Missing = 3,
    Ready = 4,
    Reserved = 5,
    Deployed = 6,
    Retired = 7,
    Broken = 8,
    Deploying = 9,
    Allocated = 10,
    FailedDeployment = 11,
    Releasing = 12,
    FailedReleasing = 13,
    DiskErasing = 14,
    FailedDiskErasing = 15,
    RescueMode = 16,
    EnteringRescueMode = 17,
    FailedEnteringRescueMode = 18,
    ExitingRescueMode = 19,
    FailedExitingRescueMode = 20,
    Testing = 21,
    FailedTesting = 22,
}

/// Each status with its `status_name` and its name in a filter.
const NAMES: [(Status, &str, &str); 23] = [
    (Status::New, "New", "new"),
    (Status::Commissioning, "Commissioning", "commissioning"),
    (Status::FailedCommissioning, "Failed commissioning", "failed_commissioning"),
    (Status::Missing, "Missing", "missing"),
    (Status::Ready, "Ready", "ready"),
    (Status::Reserved, "Reserved", "reserved"),
    (Status::Deployed, "Deployed", "deployed"),
    (Status::Retired, "Retired", "retired"),
    (Status::Broken, "Broken", "broken"),
    (Status::Deploying, "Deploying", "deploying"),
    (Status::Allocated, "Allocated", "allocated"),
    (Status::FailedDeployment, "Failed deployment", "failed_deployment"),
    (Status::Releasing, "Releasing", "releasing"),
    (Status::FailedReleasing, "Releasing failed", "failed_releasing"),
    (Status::DiskErasing, "Disk erasing", "disk_erasing"),
    (Status::FailedDiskErasing, "Failed disk erasing", "failed_disk_erasing"),
    (Status::RescueMode, "Rescue mode", "rescue_mode"),
    (Status::EnteringRescueMode, "Entering rescue mode", "entering_rescue_mode"),
    (
        Status::FailedEnteringRescueMode,
        "Failed to enter rescue mode",
        "failed_entering_rescue_mode",
    ),
    (Status::ExitingRescueMode, "Exiting rescue mode", "exiting_rescue_mode"),
    (Status::FailedExitingRescueMode, "Failed to exit rescue mode", "failed_exiting_rescue_mode"),
    (Status::Testing, "Testing", "testing"),
    (Status::FailedTesting, "Failed testing", "failed_testing"),
];

impl Status {
    pub fn name(self) -> &'static str {
        NAMES.get(self as usize).map_or("", |(_, name, _)| name)
    }

    pub fn from_filter(text: &str) -> Option<Self> {
        NAMES.iter().find(|(_, _, filter)| *filter == text).map(|(status, ..)| *status)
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

    /// Testing and rescue are detours: leaving one keeps the status from before it.
    pub fn is_detour(self) -> bool {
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
