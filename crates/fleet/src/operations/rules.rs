//! Which order fits which status, and what the user must have agreed to. No I/O.

use maas::Status::*;
use maas::{Machine, PowerState, ScriptSummary};

use super::history::History;
use super::{Operation, OperationError, Order, Result};
use crate::label;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Course {
    /// The machine is as the order would leave it.
    Nothing,
    /// MAAS is at it already, so there is only the wait.
    Join,
    Start,
}

impl Operation {
    /// Its name in a mark.
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::EnterRescue | Self::ExitRescue => "rescue",
            Self::MarkBroken => "broken",
            Self::MarkFixed => "fixed",
            Self::Test(_) => "test",
            Self::Erase { quick: false, secure: false } => "erase",
            Self::Erase { quick: true, secure: false } => "erase-quick",
            Self::Erase { quick: false, secure: true } => "erase-secure",
            Self::Erase { quick: true, secure: true } => "erase-secure-quick",
            Self::Abort => "abort",
        }
    }
}

pub(super) fn refusal(machine: &Machine, reason: impl Into<String>) -> OperationError {
    OperationError::Refused { machine: label(machine), reason: reason.into() }
}

/// Whether MAAS runs a release for it, which marking broken is in most statuses.
pub(super) fn releases(machine: &Machine, operation: &Operation) -> bool {
    match operation {
        Operation::Erase { .. } => true,
        Operation::MarkBroken => matches!(
            machine.status,
            Ready | Allocated | Deployed | FailedDeployment | FailedReleasing | FailedDiskErasing
        ),
        _ => false,
    }
}

pub(super) fn course(
    machine: &Machine,
    history: &History,
    order: &Order,
    me: &str,
    tests: &[ScriptSummary],
) -> Result<Course> {
    let course = by_status(machine, history, &order.operation).ok_or_else(|| {
        refusal(machine, format!("it is {}. {}", machine.status, advice(&order.operation)))
    })?;
    if course == Course::Start {
        if let Some(reason) = obstacle(machine, &order.operation, me) {
            return Err(refusal(machine, reason));
        }
        require_consent(machine, history, order, tests)?;
    }
    Ok(course)
}

/// `None` if the order does not fit.
fn by_status(machine: &Machine, history: &History, operation: &Operation) -> Option<Course> {
    use Course::*;
    use Operation::*;
    Some(match (operation, machine.status) {
        (EnterRescue, RescueMode) => Nothing,
        (EnterRescue, EnteringRescueMode) => Join,
        // MAAS would enter from more, but then drops the owner and cannot switch the host off again.
        (EnterRescue, Deployed | Ready | Broken | FailedEnteringRescueMode) => Start,

        (ExitRescue, ExitingRescueMode) => Join,
        (
            ExitRescue,
            RescueMode | EnteringRescueMode | FailedEnteringRescueMode | FailedExitingRescueMode,
        ) => Start,
        (ExitRescue, _) => Nothing,

        // A second marking would have the fix lead to Ready.
        (MarkBroken, Broken) => Nothing,
        (
            MarkBroken,
            FailedCommissioning
            | FailedTesting
            | FailedEnteringRescueMode
            | FailedExitingRescueMode,
        ) => Start,
        (MarkBroken, _) if releases(machine, operation) => Start,

        (MarkFixed, Broken | FailedTesting) => Start,
        // An earlier run has marked it fixed, and not yet got its owner back.
        (MarkFixed, Deployed) if machine.owner.is_none() && history.is_allocated(machine) => Start,
        (MarkFixed, Deployed | Allocated | Ready) => Nothing,

        (Test(_), Testing) => Join,
        (Test(_), New | Ready | Allocated | Deployed | Broken | FailedTesting) => Start,

        (Erase { .. }, Ready | New) if history.ends_with(operation.word()) => Nothing,
        (Erase { .. }, DiskErasing | Releasing) if history.ends_with(operation.word()) => Join,
        (
            Erase { .. },
            Ready | Allocated | Deployed | Broken | FailedDeployment | FailedReleasing
            | FailedDiskErasing,
        ) => Start,

        (Abort, Commissioning | Testing | Deploying | DiskErasing) => Start,
        (Abort, Releasing | EnteringRescueMode | ExitingRescueMode | Other(_)) => return None,
        (Abort, _) => Nothing,
        _ => return None,
    })
}

fn advice(operation: &Operation) -> &'static str {
    match operation {
        Operation::EnterRescue | Operation::ExitRescue => {
            "Only a Deployed, Ready or Broken machine comes back from rescue mode as it was. Mark \
             a failed one broken first"
        }
        Operation::MarkBroken => {
            "A New machine cannot be marked broken, and a busy one must first be aborted or leave \
             rescue mode"
        }
        Operation::MarkFixed => "Only a Broken or Failed testing machine is marked fixed",
        Operation::Test(_) => {
            "Only a New, Ready, Allocated, Deployed, Broken or Failed testing machine is tested"
        }
        Operation::Erase { .. } => {
            "Only a machine that is Ready or can be released is erased. Abort what it is doing, \
             leave rescue mode, or mark it broken first"
        }
        Operation::Abort => "MAAS aborts only commissioning, testing, deploying and disk erasing",
    }
}

fn obstacle(machine: &Machine, operation: &Operation, me: &str) -> Option<&'static str> {
    use Operation::*;
    Some(match operation {
        EnterRescue | Test(_) | Erase { .. } if machine.power_type.is_empty() => {
            "it has no power type. Give it a maas_power"
        }
        EnterRescue | Test(_) if machine.status == Deployed && machine.is_ephemeral() => {
            "it runs from memory, and would not come back"
        }
        Test(_) if machine.status == FailedTesting && !machine.osystem.is_empty() => {
            "it is deployed, and passing now would make it Ready for anybody. Bring it back with \
             maas_mark_fixed first"
        }
        MarkBroken if machine.status != Ready && machine.owner.as_deref() != Some(me) => {
            "MAAS lets only a machine's owner mark it broken"
        }
        _ if releases(machine, operation) && machine.pod.is_some() => {
            "it is a VM, which MAAS may delete in the release that this takes"
        }
        _ => return None,
    })
}

fn require_consent(
    machine: &Machine,
    history: &History,
    order: &Order,
    tests: &[ScriptSummary],
) -> Result<()> {
    let Order { operation, consent, .. } = order;
    let harms = [
        ("allow_wipe", consent.wipe, wipe(operation, tests)),
        ("allow_power_off", consent.power_off, power_off(machine, operation)),
        ("allow_release", consent.release, release(machine, history, operation)),
    ];
    match harms.into_iter().find(|(_, is_allowed, harm)| harm.is_some() && !is_allowed) {
        Some((argument, _, Some(harm))) => {
            Err(OperationError::NoConsent { machine: label(machine), argument, harm })
        }
        _ => Ok(()),
    }
}

/// Whether the order needs to know which tests write over disks. MAAS itself refuses such a test on a
/// Deployed machine.
pub(super) fn depends_on_tests(machine: &Machine, order: &Order) -> bool {
    matches!(order.operation, Operation::Test(_))
        && machine.status != Deployed
        && !order.consent.wipe
}

fn wipe(operation: &Operation, tests: &[ScriptSummary]) -> Option<String> {
    match operation {
        Operation::Erase { .. } => Some("this erases every disk".to_owned()),
        Operation::Test(params) => {
            // MAAS splits each value at its commas, and without any runs the tests with this tag.
            let words = params.scripts.iter().flat_map(|it| it.split(',')).map(str::trim);
            let mut words = Vec::from_iter(words.filter(|word| !word.is_empty()));
            if words.is_empty() {
                words.push("commissioning");
            }
            let mut chosen =
                tests.iter().filter(|it| words.iter().any(|word| it.is_chosen_by(word)));
            let test = chosen.find(|it| it.destructive)?;
            Some(format!("the test {:?} writes over its disks", test.name))
        }
        _ => None,
    }
}

fn power_off(machine: &Machine, operation: &Operation) -> Option<String> {
    let is_on = machine.power_state == PowerState::On;
    let is_cut = match operation {
        // It gets its owner back by a test that is aborted at once.
        Operation::MarkFixed => is_on && machine.owner.is_none(),
        Operation::MarkBroken if !releases(machine, operation) => false,
        Operation::ExitRescue | Operation::Abort => true,
        // What MAAS last saw of the power may be minutes old.
        _ => is_on || machine.status == Deployed,
    };
    is_cut.then(|| format!("it is {}, and this cuts its power", machine.status))
}

fn release(machine: &Machine, history: &History, operation: &Operation) -> Option<String> {
    let may_become_ready = match (operation, machine.status) {
        (Operation::MarkBroken, Allocated | Deployed | FailedDeployment) => {
            let status = machine.status;
            return Some(format!("it is {status}, and MAAS releases it to mark it broken"));
        }
        (Operation::MarkFixed, Broken) => !history.is_broken_from_deployed(),
        (Operation::MarkFixed, FailedTesting) => machine.osystem.is_empty(),
        (Operation::Test(_), Broken | FailedTesting) => true,
        _ => false,
    };
    let is_deployed = history.holds_deployment(machine) || !machine.osystem.is_empty();
    (may_become_ready && is_deployed).then(|| {
        "it may become Ready with a deployment on its disks, which anybody can then install over"
            .to_owned()
    })
}
