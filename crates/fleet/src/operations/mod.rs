//! What an operator does to one machine between deployments: rescue, test, erase and the like.
//!
//! [`Operations::check`] decides and writes nothing, so a plan can ask it too. [`Operations::run`]
//! asks it again under the machine's lock, does the work and waits for its end.

mod error;
pub(crate) mod history;
mod rules;
mod steps;

use std::sync::Arc;

use maas::{Machine, ReleaseParams, TestParams};

pub use error::OperationError;
pub use rules::Course;

use self::history::History;
use self::steps::Steps;
use crate::releases::ReleaseError;
use crate::{Fleet, MachineGuard, OnStep, label, require_unlocked};

type Result<T> = std::result::Result<T, OperationError>;

#[derive(Clone)]
pub enum Operation {
    EnterRescue,
    ExitRescue,
    MarkBroken,
    MarkFixed,
    Test(TestParams),
    Erase { quick: bool, secure: bool },
    Abort,
}

/// The harm that the user has agreed to.
#[derive(Clone, Copy, Default)]
pub struct Consent {
    pub power_off: bool,
    pub release: bool,
    pub wipe: bool,
}

/// An operation as a user asks for it.
#[derive(Clone)]
pub struct Order {
    pub operation: Operation,
    pub consent: Consent,
    /// For MAAS's event log, where the request takes one.
    pub comment: Option<String>,
}

/// Carries out an operator's orders.
#[derive(Clone, Copy)]
pub struct Operations<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Operations<'_> {
    /// Refuses a machine that another user has, whatever the key's rights.
    pub async fn require_own(self, machine: &Machine) -> Result<()> {
        let history = History::of(self.fleet, machine).await?;
        require_holder(machine, &history, self.fleet.capabilities().username().await?)
    }

    /// What the order would come to on this machine, or why it is refused.
    pub async fn check(self, machine: &Machine, order: &Order) -> Result<Course> {
        self.decide(machine, &History::of(self.fleet, machine).await?, order).await
    }

    /// Gives the machine as the order left it. `None` if there was nothing to do, or if its next
    /// user has hidden it already.
    pub async fn run(
        self,
        guard: &MachineGuard,
        order: &Order,
        on_step: OnStep<'_>,
    ) -> Result<Option<Arc<Machine>>> {
        let mut machine = guard.machine().await?;
        loop {
            let history = History::of(self.fleet, &machine).await?;
            let course = self.decide(&machine, &history, order).await?;
            let (fleet, before) = (self.fleet, &*machine);
            let steps = Steps { fleet, guard, before, history: &history, order, on_step };
            match course {
                Course::Nothing => {
                    steps.say(format!("{}, so there is nothing to do", before.status));
                    return Ok(None);
                }
                Course::Start => steps.start().await?,
                Course::Join => steps.say(format!("{} already", before.status)),
            }
            match steps.finish().await? {
                Some(ended) if course == Course::Join && !steps.has_run_its_tests().await? => {
                    machine = ended;
                }
                ended => return Ok(ended),
            }
        }
    }

    async fn decide(self, machine: &Machine, history: &History, order: &Order) -> Result<Course> {
        let me = self.fleet.capabilities().username().await?;
        require_holder(machine, history, me)?;
        let tests = match rules::depends_on_tests(machine, order) {
            true => self.fleet.maas().scripts().tests().await?,
            false => Vec::new(),
        };
        let course = rules::course(machine, history, order, me, &tests)?;
        if course != Course::Start {
            return Ok(course);
        }
        require_unlocked(machine)?;
        if rules::releases(machine, &order.operation)
            && let Some(host) = self.fleet.maas().vm_hosts().on(&machine.system_id).await?.pop()
        {
            let reason = format!("it runs the VM host {}. Remove that from MAAS first", host.name);
            return Err(rules::refusal(machine, reason));
        }
        if let Operation::Erase { quick, secure } = order.operation {
            match self.fleet.releases().check_erase(&erase_request(quick, secure), machine).await {
                Err(ReleaseError::WouldNotErase { machine, reason }) => {
                    return Err(OperationError::WouldNotErase { machine, reason });
                }
                Err(ReleaseError::Fleet(error)) => return Err(error.into()),
                _ => {}
            }
        }
        Ok(course)
    }
}

fn require_holder(machine: &Machine, history: &History, me: &str) -> Result<()> {
    let Some(user) = history.holder(machine).filter(|user| *user != me) else { return Ok(()) };
    let (status, user) = (machine.status, user.to_owned());
    Err(OperationError::Anothers { machine: label(machine), status, user })
}

/// Says all three, since MAAS 3.4 fills in what is left out from the site's settings.
fn erase_request(quick: bool, secure: bool) -> ReleaseParams {
    ReleaseParams {
        erase: Some(true),
        quick_erase: Some(quick),
        secure_erase: Some(secure),
        ..ReleaseParams::default()
    }
}
