//! The requests of an order, the wait for its end, and the verdict.

use std::sync::Arc;

use maas::Status::{self, *};
use maas::{AllocateParams, Machine, ReleaseParams, TestParams};

use super::history::{History, Mark};
use super::{Operation, OperationError, Order, Result, erase_request, rules};
use crate::releases::steps::{freeing_addresses, unless_gone, wait_until_off};
use crate::{Fleet, MachineGuard, OnStep, bmc, label};

pub(super) struct Steps<'a> {
    pub fleet: &'a Fleet,
    pub guard: &'a MachineGuard,
    /// The machine and its history as they were when the order was judged.
    pub before: &'a Machine,
    pub history: &'a History,
    pub order: &'a Order,
    pub on_step: OnStep<'a>,
}

impl Steps<'_> {
    pub fn say(&self, step: impl std::fmt::Display) {
        (self.on_step)(format!("{}: {step}", label(self.before)));
    }

    pub async fn start(&self) -> Result<()> {
        let Self { fleet, guard, before, order, .. } = *self;
        if rules::releases(before, &order.operation) {
            self.prepare_release().await?;
        }
        let mark = Mark::new(order.operation.word(), before);
        let comment = match order.comment.as_deref().filter(|text| !text.is_empty()) {
            Some(text) => format!("{text} {mark}"),
            None => mark.to_string(),
        };
        match &order.operation {
            Operation::EnterRescue => {
                self.say("entering rescue mode");
                guard.writer().enter_rescue().await?;
            }
            Operation::ExitRescue => {
                self.say("leaving rescue mode");
                guard.writer().exit_rescue(before.status).await?;
            }
            Operation::MarkBroken => {
                self.say("marking it broken");
                let marking = async {
                    guard.writer().mark_broken(&comment).await?;
                    if rules::releases(before, &order.operation) {
                        wait_until_off(fleet, guard.system_id()).await?;
                    }
                    Ok(())
                };
                Box::pin(freeing_addresses(fleet, before, marking)).await?;
            }
            Operation::MarkFixed => Box::pin(self.mark_fixed(&comment)).await?,
            Operation::Test(params) => {
                // Passing makes it Ready, and `test` takes no comment that would tell its instance.
                if matches!(before.status, Broken | FailedTesting)
                    && self.history.is_allocated(before)
                {
                    guard.writer().power_off_saying(&comment).await?;
                }
                self.say("starting its tests");
                guard.writer().test(params).await?;
            }
            Operation::Erase { quick, secure } => {
                self.say("erasing its disks");
                let request =
                    ReleaseParams { comment: Some(comment), ..erase_request(*quick, *secure) };
                let erasing = async {
                    match before.status {
                        Broken => guard.writer().release_broken(&request).await?,
                        _ => guard.writer().release(&request).await?,
                    };
                    // MAAS frees the addresses only at the end.
                    unless_gone(self.wait_while(&[DiskErasing, Releasing]).await).map(drop)
                };
                Box::pin(freeing_addresses(fleet, before, erasing)).await?;
            }
            Operation::Abort => {
                self.say(format!("aborting {}", before.status));
                guard.writer().abort(Some(&comment)).await?;
            }
        }
        Ok(())
    }

    async fn prepare_release(&self) -> Result<()> {
        let Self { fleet, guard, before, .. } = *self;
        // MAAS forgets the deployment even if it then fails to switch the host off, and does not try
        // if it last saw the host off. Asking first prevents both.
        if before.status == Deployed && bmc::is_real(&before.power_type) {
            fleet.bmcs().probe(before).await.map_err(|cause| OperationError::Bmc(cause.into()))?;
        }
        // MAAS ignores the release of a Ready machine, and lets only an owner mark one broken.
        if before.status == Ready {
            self.say("allocating it first");
            let want = AllocateParams {
                agent_name: Some(format!("tf-{}", uuid::Uuid::new_v4().simple())),
                system_id: Some(guard.system_id().clone()),
                ..AllocateParams::default()
            };
            fleet.tenancies().note(before);
            let allocated = fleet.maas().machines().allocate(&fleet.shared.key, &want).await;
            fleet.machines().forget(guard.system_id());
            allocated?;
        }
        Ok(())
    }

    async fn mark_fixed(&self, comment: &str) -> Result<()> {
        let guard = self.guard;
        self.say("marking it fixed");
        match self.before.status {
            Broken => drop(guard.writer().mark_fixed(Some(comment)).await?),
            FailedTesting => drop(guard.writer().override_failed_testing(Some(comment)).await?),
            _ => {}
        }
        // Any user may release a Deployed machine that has no owner, and nobody can power it on. A
        // test is the one harmless request that gives it an owner.
        let now = guard.machine().await?;
        if now.status == Deployed && now.owner.is_none() && !now.power_type.is_empty() {
            self.say("getting its owner back, by a test that is aborted at once");
            guard.writer().test(&TestParams::default()).await?;
            guard.writer().abort(Some(comment)).await?;
        }
        Ok(())
    }

    /// Waits until MAAS has finished, and judges where that has led.
    pub async fn finish(&self) -> Result<Option<Arc<Machine>>> {
        let operation = &self.order.operation;
        let during: &[Status] = match operation {
            Operation::EnterRescue => &[EnteringRescueMode],
            Operation::ExitRescue => &[ExitingRescueMode],
            Operation::MarkBroken => &[Releasing],
            Operation::MarkFixed | Operation::Test(_) => &[Testing],
            Operation::Erase { .. } => &[DiskErasing, Releasing],
            Operation::Abort => std::slice::from_ref(&self.before.status),
        };
        let ended = match operation {
            Operation::Erase { .. } => unless_gone(self.wait_while(during).await)?,
            _ => Some(self.wait_while(during).await?),
        };
        let Some(ended) = ended else { return Ok(None) };
        self.say(ended.status);
        let status = ended.status;
        let failure = match operation {
            Operation::EnterRescue if status != RescueMode => "Rescue mode was not entered",
            Operation::ExitRescue if matches!(status, RescueMode | FailedExitingRescueMode) => {
                "Rescue mode was not left"
            }
            Operation::MarkBroken if status != Broken => "The machine was not marked broken",
            Operation::MarkFixed if matches!(status, Broken | FailedTesting) => {
                "The machine was not marked fixed"
            }
            Operation::Test(_) if !self.have_tests_passed(status).await? => "Testing failed",
            Operation::Erase { .. } if !self.has_erased(&ended).await? => "The erase failed",
            _ => return Ok(Some(ended)),
        };
        let cause = match operation {
            Operation::Test(_) => self.fleet.machines().failed_tests_and_events(&ended).await,
            _ => self.fleet.machines().last_events(&ended).await,
        };
        Err(OperationError::Failed { summary: failure, machine: label(&ended), status, cause })
    }

    async fn wait_while(&self, during: &[Status]) -> crate::Result<Arc<Machine>> {
        let now = self.guard.machine().await?;
        if !during.contains(&now.status) {
            return Ok(now);
        }
        let by_hand = if bmc::is_real(&now.power_type) { "" } else { ". Switch the host by hand" };
        self.say(format!("{}{by_hand}", now.status));
        self.fleet.poller().wait_while(self.guard.system_id(), during).await
    }

    /// An aborted run leaves the machine where a passed one would, so the results must tell.
    async fn have_tests_passed(&self, status: Status) -> Result<bool> {
        let results = self.fleet.maas().test_results().latest(self.guard.system_id()).await?;
        Ok(status != FailedTesting && results.iter().all(maas::TestResult::has_passed))
    }

    /// False if the tests that were under way already lack one that the order names.
    pub async fn has_run_its_tests(&self) -> Result<bool> {
        let Operation::Test(params) = &self.order.operation else { return Ok(true) };
        let results = self.fleet.maas().test_results().latest(self.guard.system_id()).await?;
        Ok(params.scripts.iter().all(|name| results.iter().any(|it| it.name == *name)))
    }

    async fn has_erased(&self, ended: &Machine) -> Result<bool> {
        let (word, now) = (self.order.operation.word(), History::of(self.fleet, ended).await?);
        // MAAS accepts and ignores the request if somebody has released the machine just before.
        let has_begun = matches!(self.before.status, DiskErasing | Releasing)
            || now.has_gained(self.history, word);
        Ok(has_begun
            && match ended.status {
                Ready | New => true,
                // Either its next user has it already, or the BMC failed and MAAS put the status back.
                Allocated | Deploying | Deployed => !now.ends_with(word),
                _ => false,
            })
    }
}
