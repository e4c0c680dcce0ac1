//! The reinstalls that killed or interrupted runs have left.

use std::time::Duration;

use maas::Status::*;

use super::record::Stage;
use super::{Arguments, Job, Reinstall, ReinstallError, Reinstalls, Standing};
use crate::allocations::{AllocatedMachine, RELEASING};
use crate::{Left, Life, Result, deployments, label};

/// After this long, a machine that was never deployed again is unlikely to be any instance's.
const LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

impl Reinstalls<'_> {
    /// Takes back each machine that a dead run had released, and its addresses, before anybody else can.
    /// Removes the records that lead to nothing.
    pub async fn tidy(self) -> Result<()> {
        let fleet = self.fleet;
        self.wait_for_the_silent().await?;
        for left in fleet.recovery().left_by_the_dead::<Reinstall>().await? {
            let work = &left.work;
            let is_old = fleet.maas().now().duration_since(work.began).is_ok_and(|age| age > LIFE);
            match work.standing(fleet).await? {
                Standing::Changed(mut now) if now.status == Deployed || !is_old => {
                    if matches!(now.status, Ready | Allocated)
                        && self.is_as_left(work, &now).await?
                    {
                        Box::pin(self.secure(&left, &mut now)).await?;
                    }
                }
                _ => {
                    if let Some(record) = fleet.recovery().take_over(&left).await? {
                        Job::resumed(record).withdraw(fleet).await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// A run that was killed a moment ago is not known to be dead yet. A create could take the
    /// addresses that it has freed meanwhile.
    async fn wait_for_the_silent(self) -> Result<()> {
        let fleet = self.fleet;
        for left in fleet.recovery().left::<Reinstall>(None).await? {
            if left.life == Life::Unknown && left.work.has_loose_addresses() {
                let machine = fleet.machines().fresh(&left.work.system_id).await?;
                if machine.is_some_and(|it| matches!(it.status, Ready | Allocated)) {
                    fleet.recovery().abandoned::<Reinstall>(Some(&left.topic)).await?;
                }
            }
        }
        Ok(())
    }

    async fn secure(self, left: &Left<Reinstall>, now: &mut AllocatedMachine) -> Result<()> {
        let (fleet, work) = (self.fleet, &left.work);
        if now.status == Ready {
            let Some(machine) = self.allocate(work).await? else { return Ok(()) };
            now.has_agent = true;
            now.advance(machine);
        }
        // The turn makes the instance's plan wait, which cannot see a record that this run holds.
        if work.has_loose_addresses()
            && let Some(_turn) = self.try_turn(&work.system_id, None)
            && let Some(record) = fleet.recovery().take_over(left).await?
        {
            let mut job = Job::resumed(record);
            job.hold_addresses(fleet, now).await;
        }
        Ok(())
    }

    /// Whether a machine without an installation is so by a reinstall that is still wanted.
    async fn is_as_left(self, work: &Reinstall, now: &AllocatedMachine) -> Result<bool> {
        Ok(!work.is_called_off
            && match now.status {
                Allocated => now.has_agent,
                Ready | Releasing | DiskErasing => {
                    work.stage != Stage::Deploying && now.is_last_request_ours(self.fleet).await?
                }
                _ => false,
            })
    }

    /// Finishes another instance's reinstall, and says whether it could. Terraform runs only so many
    /// calls at once, so that instance may get none while the rest of its group waits for it.
    ///
    /// It releases nothing. It starts a deployment only if the caller `wants` the same image, since
    /// the run may have been stopped to change that.
    pub(super) async fn finish_for(
        self,
        left: &Left<Reinstall>,
        wants: &Arguments,
    ) -> Result<bool, ReinstallError> {
        let (fleet, work) = (self.fleet, &left.work);
        if left.life != Life::Dead || work.failed_in.is_some() {
            return Ok(false);
        }
        let Some(turn) = self.try_turn(&work.system_id, work.group.as_deref()) else {
            return Ok(false);
        };
        let Standing::Changed(mut now) = work.standing(fleet).await? else { return Ok(false) };
        let may_deploy = work.arguments.image == wants.image && work.request(fleet).is_some();
        if !(work.is_installing(&now) || may_deploy && self.is_as_left(work, &now).await?) {
            return Ok(false);
        }
        turn.take_place();
        let Some(record) = fleet.recovery().take_over(left).await? else { return Ok(true) };
        let (mut job, name) = (Job::resumed(record), label(&now.machine));
        tracing::info!("finishing the reinstall of {name}, which an earlier run began");
        match self.bring_up(&mut job, &mut now).await {
            Ok(()) => Ok(job.close().await.map(|()| true)?),
            Err(error) => {
                let has_failed = !fleet.cancel.is_cancelled();
                if has_failed {
                    turn.stop_group(&name);
                }
                job.stop(fleet, has_failed).await.ok();
                Err(error)
            }
        }
    }

    async fn bring_up(
        self,
        job: &mut Job,
        now: &mut AllocatedMachine,
    ) -> Result<(), ReinstallError> {
        let fleet = self.fleet;
        let guard = fleet.locks().take(&job.system_id).await?;
        job.refresh(fleet, now).await?;
        if RELEASING.contains(&now.status) {
            job.wait_for_release(fleet, now).await?;
        }
        job.take_back(fleet, now).await?;
        if let Some(params) = job.request(fleet).filter(|_| now.status == Allocated) {
            job.pin(fleet, &guard, now).await?;
            fleet.deployments().start(&guard, now, &params).await?;
        }
        fleet.deployments().wait(now).await?;
        drop(guard);
        if now.status != Deployed || !deployments::has_succeeded(now, true) {
            return Err(job.failure(fleet, &now.machine).await);
        }
        job.finish(fleet, &now.machine, None).await
    }
}
