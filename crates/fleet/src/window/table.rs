//! The next step from any state of a window back to a closed one. Pure, so that it can be tested
//! for every state.
//!
//! MAAS remembers the status before the last change, except that leaving Testing remembers
//! nothing. `mark_fixed` and `abort` return to that hidden status, and `mark_fixed` goes to Ready
//! if it is anything but Deployed. So each is sent only where the hidden status is known.

use maas::Status;

/// What decides the next step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WindowFacts {
    pub status: Status,
    pub locked: bool,
    pub owner: Owner,
    /// MAAS cannot send a power action.
    pub manual: bool,
    /// There are power settings to put back over `manual`.
    pub power_saved: bool,
    pub os: Os,
    /// MAAS shows a reason for Broken that is not the window's. 3.4 shows none.
    pub foreign_reason: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    /// The user whose window it is.
    Kept,
    /// Nobody, and `test` would give it back to that user.
    Regainable,
    /// Nobody, and this run's key is another user's.
    Lost,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Os {
    /// As when the window opened.
    Kept,
    /// None now, and none to put back.
    Never,
    /// Emptied, by `mark_fixed` or by a release.
    Cleared,
    /// Another than before, so the machine was deployed again.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    MarkFixed,
    /// Gives an ownerless machine to the caller.
    Test,
    Abort,
    OverrideFailedTesting,
    /// One update for both, since it is MAAS's slowest call.
    Update {
        os: bool,
        power: Power,
    },
    Done,
    Stop(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Power {
    Keep,
    Detach,
    Restore,
}

/// Why no step is known to be safe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Doubt {
    Locked,
    AnotherUser,
    /// It may have been released since, and then the way back leads to Ready.
    Meddled,
    /// `abort` would power the host off.
    TestingWithBmc,
    /// Overriding leads to Ready on a machine without an OS.
    FailedTestingWithoutOs,
    Status,
}

pub(super) fn next(facts: WindowFacts) -> Step {
    let untouched = matches!(facts.os, Os::Kept | Os::Never) && facts.owner != Owner::Other;
    let step = match facts.status {
        Status::Deployed => deployed(facts),
        Status::Broken if !untouched || facts.foreign_reason => Step::Stop(Doubt::Meddled),
        Status::Broken if facts.owner == Owner::Lost => Step::Stop(Doubt::AnotherUser),
        Status::Broken => Step::MarkFixed,
        Status::Testing | Status::FailedTesting if !untouched || facts.owner != Owner::Kept => {
            Step::Stop(Doubt::Meddled)
        }
        Status::Testing if facts.manual => Step::Abort,
        Status::Testing => Step::Stop(Doubt::TestingWithBmc),
        Status::FailedTesting if facts.os == Os::Kept => Step::OverrideFailedTesting,
        Status::FailedTesting => Step::Stop(Doubt::FailedTestingWithoutOs),
        // Somebody has taken the machine elsewhere. Only its BMC settings are left to restore.
        Status::New
        | Status::Commissioning
        | Status::FailedCommissioning
        | Status::Ready
        | Status::Allocated
        | Status::Deploying
        | Status::FailedDeployment
        | Status::Releasing
        | Status::FailedReleasing
        | Status::DiskErasing
        | Status::FailedDiskErasing => put_back(facts, false),
        _ => Step::Stop(Doubt::Status),
    };
    match step {
        Step::Done | Step::Stop(_) => step,
        _ if facts.locked => Step::Stop(Doubt::Locked),
        _ => step,
    }
}

fn deployed(facts: WindowFacts) -> Step {
    let os = facts.os == Os::Cleared;
    match facts.owner {
        Owner::Kept => put_back(facts, os),
        Owner::Other => put_back(facts, false),
        Owner::Lost => Step::Stop(Doubt::AnotherUser),
        Owner::Regainable if facts.os == Os::Other => Step::Stop(Doubt::Meddled),
        Owner::Regainable if !facts.manual => Step::Update { os, power: Power::Detach },
        Owner::Regainable if os => Step::Update { os, power: Power::Keep },
        Owner::Regainable => Step::Test,
    }
}

fn put_back(facts: WindowFacts, os: bool) -> Step {
    match (os, facts.manual && facts.power_saved) {
        (false, false) => Step::Done,
        (_, false) => Step::Update { os, power: Power::Keep },
        (_, true) => Step::Update { os, power: Power::Restore },
    }
}

#[cfg(test)]
#[path = "table_tests.rs"]
mod tests;
