//! The requests of a release, and the waits between them.

use std::sync::Arc;
use std::time::Duration;

use maas::Status::*;
use maas::{LinkMode, MANUAL, Machine, PowerState, ReleaseParams, SystemId};
use tokio::time::{Instant, sleep};

use super::{OnEvent, ReleaseError, may_release, restore};
use crate::allocations::{AllocatedMachine, Ownership, RELEASING};
use crate::{Fleet, MachineGuard, Result, label};

/// After this long, the release is left to deal with a host that has not gone off.
const POWER_OFF_TIME: Duration = Duration::from_secs(120);
const POWER_OFF_PAUSE: Duration = Duration::from_secs(2);

/// The steps of a release. Each gives false if the machine is gone, as a composed VM then is, or
/// is hidden by its next owner.
pub(super) struct Steps<'a> {
    pub fleet: &'a Fleet,
    pub guard: &'a MachineGuard,
    pub allocated: &'a mut AllocatedMachine,
    pub on_event: OnEvent<'a>,
}

impl Steps<'_> {
    pub async fn release(
        &mut self,
        mut request: ReleaseParams,
        marks_broken: bool,
    ) -> Result<bool, ReleaseError> {
        let (fleet, guard, signature) = (self.fleet, self.guard, self.allocated.signature());
        if self.allocated.originals.is_labelled() && !self.confirm().await? {
            return Ok(false);
        }
        if marks_broken || (self.allocated.is_leaving && self.allocated.machine.status == Broken) {
            let comment = format!("About to be released by terraform-provider-maas {signature}");
            let shut_down = async {
                if marks_broken {
                    guard.writer().take_out_of_service(&comment).await?;
                }
                wait_until_off(fleet, guard.system_id()).await
            };
            match freeing_addresses(fleet, &self.allocated.machine, shut_down).await {
                Err(error) if error.is_gone() => return Ok(false),
                outcome => outcome?,
            }
            if !self.confirm().await? {
                return Ok(false);
            }
            if self.allocated.machine.status != Broken {
                return Err(self.failure().await);
            }
        }
        let AllocatedMachine { machine, originals, .. } = &*self.allocated;
        if matches!(machine.status, Allocated | Broken) && restore::is_wired(originals, machine) {
            restore::unwire(guard, self.allocated, self.on_event).await?;
            if !self.confirm().await? {
                return Ok(false);
            }
        }
        let AllocatedMachine { machine, agent_name, has_agent, .. } = &*self.allocated;
        request.agent_name = agent_name.clone().filter(|_| *has_agent);
        let comment = request.comment.map_or(String::new(), |comment| comment + " ");
        request.comment = Some(comment + &signature);
        let ended = async {
            match machine.status {
                Broken => guard.writer().release_broken(&request).await?,
                _ => guard.writer().release(&request).await?,
            };
            unless_gone(fleet.poller().wait_while(guard.system_id(), &RELEASING).await)
        };
        let ended = match freeing_addresses(fleet, machine, ended).await {
            Err(error) if error.is_gone() => None,
            ended => ended?,
        };
        self.conclude(ended).await
    }

    /// Reads the machine again after other writes, since MAAS releases whatever it is told to.
    async fn confirm(&mut self) -> Result<bool, ReleaseError> {
        let is_there = self.allocated.refresh(self.fleet).await?;
        if is_there && !may_release(self.allocated) {
            return Err(ReleaseError::ChangedHands { machine: label(&self.allocated.machine) });
        }
        Ok(is_there)
    }

    /// Judges the status that a release ended in.
    pub async fn conclude(&mut self, ended: Option<Arc<Machine>>) -> Result<bool, ReleaseError> {
        let Some(ended) = ended else { return Ok(false) };
        let has_failed = match ended.status {
            Ready | New => false,
            FailedReleasing | FailedDiskErasing | Broken => true,
            // Either the next user has it already, or the BMC failed and MAAS put the status back.
            _ => self.allocated.is_last_request_ours(self.fleet).await?,
        };
        (self.allocated.machine, self.allocated.ownership) = (ended, Ownership::Released);
        if has_failed { Err(self.failure().await) } else { Ok(true) }
    }

    async fn failure(&self) -> ReleaseError {
        let machine = &self.allocated.machine;
        let events = self.fleet.machines().last_events(machine).await;
        ReleaseError::Failed { machine: label(machine), status: machine.status, events }
    }
}

/// Runs `work`, during which MAAS frees the machine's AUTO addresses. A DNS name follows an AUTO
/// link, and would lead to the machine's next user.
pub(crate) async fn freeing_addresses<T>(
    fleet: &Fleet,
    machine: &Machine,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let links = machine.interface_set.iter().flat_map(|nic| &nic.links);
    let freed =
        links.filter(|link| link.mode == LinkMode::Auto).filter_map(|link| link.ip_address.clone());
    let mut freed: Vec<String> = freed.collect();
    if !freed.is_empty() && !fleet.capabilities().is_admin().await? {
        freed.clear();
    }
    let _claim = fleet.dns().claim_addresses(&freed, None).await?;
    match fleet.dns().detach(&freed, &[]).await {
        // MAAS 3.8 can give a user the machines without the names.
        Err(error) if error.maas().is_some_and(maas::Error::is_forbidden) => work.await,
        detached => detached?.restore(work.await).await,
    }
}

/// MAAS 3.4 answers before the host is off. Until then the host uses its addresses, and its BMC
/// refuses the boot that an erase needs.
pub(crate) async fn wait_until_off(fleet: &Fleet, system_id: &SystemId) -> Result<()> {
    let end = Instant::now() + POWER_OFF_TIME;
    let is_on = |it: Arc<Machine>| {
        it.status == Broken && it.power_state == PowerState::On && it.power_type != MANUAL
    };
    while fleet.machines().fresh(system_id).await?.is_some_and(is_on) && Instant::now() < end {
        sleep(POWER_OFF_PAUSE).await;
    }
    Ok(())
}

pub(crate) fn unless_gone<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.is_gone() || error.maas().is_some_and(maas::Error::is_forbidden) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}
