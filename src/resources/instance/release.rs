//! Gives a machine back as it was found.
//!
//! Anybody may take a machine once it is Ready, so all is put back before the release. MAAS changes
//! no link of a Deployed machine, which is therefore marked broken first.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::allocated::AllocatedMachine;
use super::ownership::{Ownership, RELEASING};
use super::{Instance, describe, erase, restore};
use crate::prelude::*;
use crate::shared::machines;
use crate::shared::tags::untagged;
use fleet::MachineGuard;
use maas::Status::{self, *};

const FAILED: [Status; 2] = [FailedReleasing, FailedDiskErasing];

/// After this long, the release is left to deal with a host that has not gone off.
const POWER_OFF_TIME: Duration = Duration::from_secs(120);
const POWER_OFF_PAUSE: Duration = Duration::from_secs(2);

pub async fn delete(cx: &Context, prior: &Instance) -> Result<()> {
    erase::require_as_planned(cx)?;
    let request = erase::request(cx, prior.release_params.as_ref());
    // Taking the lock may close an edit window, which is not for a machine that is somebody else's.
    let Some(mut holding) = AllocatedMachine::of(cx, prior, false).await? else { return Ok(()) };
    erase::require_within_reach(&request, prior, &holding)?;
    if holding.ownership == Ownership::Taken {
        holding.remark().into_iter().for_each(|remark| cx.warn(remark));
        return Ok(());
    }
    let (tags, id) = (holding.originals.added_tags.clone(), [holding.machine.system_id.clone()]);
    give_back(cx, cx, &mut holding, request).await?;
    for tag in tags {
        untagged(cx, &tag, &id).await?;
    }
    Ok(())
}

/// Puts back what the instance changed, and releases the machine if it is provably the instance's.
/// `fleet` gives the time limit, and `cx` takes the warnings.
pub async fn give_back(
    cx: &Context,
    fleet: &Fleet,
    holding: &mut AllocatedMachine,
    request: api::ReleaseParams,
) -> Result<()> {
    let guard = fleet.locks().take(&holding.machine.system_id).await?;
    if !holding.refresh(fleet).await? {
        return Ok(());
    }
    let (status, name) = (holding.machine.status, describe(&holding.machine));
    if matches!(holding.ownership, Ownership::Unproven | Ownership::Taken) {
        let detail = format!(
            "The status of {name} is {status}, and MAAS does not show that this instance deployed \
             it. If it is yours, release it in MAAS."
        );
        cx.warn(Diagnostic::warning("The machine was not released", detail));
        if holding.ownership == Ownership::Taken || status != Broken {
            return Ok(());
        }
    }
    let releases = may_release(holding);
    let breaks = releases && can_go_by_broken(fleet, holding).await?;
    if releases {
        check_releasable(&holding.machine)?;
        erase::check(fleet, &request, &holding.machine).await?;
    }
    if breaks && request.force.is_none() {
        require_no_vm_host(fleet, &holding.machine).await?;
    }
    restore::lenient(cx, &name, restore::unlabel(fleet, &guard, holding).await)?;
    let mut giving = Giving { cx, fleet, guard: &guard, holding };
    let is_there = if releases {
        cx.progress(format!("releasing {name}"));
        giving.release(request, breaks).await?
    } else if RELEASING.contains(&status) || FAILED.contains(&status) {
        let ended = unless_gone(fleet.poller().wait_while(guard.system_id(), &RELEASING).await)?;
        giving.conclude(ended).await?
    } else {
        true
    };
    // Links are left only if somebody else released it, or it could not be marked broken.
    if is_there { restore::unwire(cx, &guard, holding).await } else { Ok(()) }
}

fn may_release(holding: &AllocatedMachine) -> bool {
    match holding.ownership {
        Ownership::Ours => true,
        Ownership::Released => {
            holding.is_leaving || (holding.has_agent && FAILED.contains(&holding.machine.status))
        }
        Ownership::Unproven | Ownership::Taken => false,
    }
}

/// Whether its links need it Broken, and MAAS lets this key mark it so.
async fn can_go_by_broken(fleet: &Fleet, holding: &AllocatedMachine) -> Result<bool> {
    let AllocatedMachine { machine, originals, .. } = holding;
    Ok(restore::is_wired(originals, machine)
        && !matches!(machine.status, Allocated | Broken)
        && machine.owner.as_deref() == Some(fleet.capabilities().username().await?))
}

fn check_releasable(machine: &api::Machine) -> Result<()> {
    machines::require_unlocked(machine)?;
    match machine.status {
        Allocated | Deploying | Deployed | FailedDeployment | Broken | FailedReleasing
        | FailedDiskErasing => Ok(()),
        status => {
            let detail = format!(
                "The status of {} is {status}. Nothing was changed. Bring it back to Deployed in \
                 MAAS, and apply again.",
                describe(machine)
            );
            Err(Diagnostic::error("The machine cannot be released now", detail))
        }
    }
}

/// MAAS refuses to release a VM host, but would let it be marked broken, which stops its VMs.
async fn require_no_vm_host(fleet: &Fleet, machine: &api::Machine) -> Result<()> {
    let Some(host) = fleet.maas().vm_hosts().on(&machine.system_id).await?.pop() else {
        return Ok(());
    };
    let detail = format!(
        "{} runs the VM host {}. Nothing was changed. Remove that from MAAS, or set `force`.",
        describe(machine),
        host.name
    );
    Err(Diagnostic::error("The machine is a VM host", detail).at(Instance::RELEASE_PARAMS))
}

/// The steps of a release. Each gives false if the machine is gone, as a composed VM then is, or
/// is hidden by its next owner.
struct Giving<'a> {
    cx: &'a Context,
    fleet: &'a Fleet,
    guard: &'a MachineGuard,
    holding: &'a mut AllocatedMachine,
}

impl Giving<'_> {
    async fn release(&mut self, mut request: api::ReleaseParams, breaks: bool) -> Result<bool> {
        let (fleet, guard, signature) = (self.fleet, self.guard, self.holding.signature());
        if self.holding.originals.is_labelled() && !self.confirm().await? {
            return Ok(false);
        }
        if breaks || (self.holding.is_leaving && self.holding.machine.status == Broken) {
            let comment = format!("About to be released by terraform-provider-maas {signature}");
            let shut_down = async {
                if breaks {
                    guard.writer().take_out_of_service(&comment).await?;
                }
                wait_until_off(fleet, guard.system_id()).await
            };
            match freeing_addresses(fleet, &self.holding.machine, shut_down).await {
                Err(error) if error.is_gone() => return Ok(false),
                outcome => outcome?,
            }
            if !self.confirm().await? {
                return Ok(false);
            }
            if self.holding.machine.status != Broken {
                return Err(self.failure().await);
            }
        }
        let AllocatedMachine { machine, originals, .. } = &*self.holding;
        if matches!(machine.status, Allocated | Broken) && restore::is_wired(originals, machine) {
            restore::unwire(self.cx, guard, self.holding).await?;
            if !self.confirm().await? {
                return Ok(false);
            }
        }
        let AllocatedMachine { machine, agent_name, has_agent, .. } = &*self.holding;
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
    async fn confirm(&mut self) -> Result<bool> {
        let is_there = self.holding.refresh(self.fleet).await?;
        if is_there && !may_release(self.holding) {
            let name = describe(&self.holding.machine);
            let detail =
                format!("Somebody changed {name} just now. It was not released. Apply again.");
            return Err(Diagnostic::error("The machine changed hands", detail));
        }
        Ok(is_there)
    }

    /// Judges the status that a release ended in.
    async fn conclude(&mut self, ended: Option<Arc<api::Machine>>) -> Result<bool> {
        let Some(ended) = ended else { return Ok(false) };
        let has_failed = match ended.status {
            Ready | New => false,
            FailedReleasing | FailedDiskErasing | Broken => true,
            // Either the next user has it already, or the BMC failed and MAAS put the status back.
            _ => self.holding.has_last_word(self.fleet).await?,
        };
        (self.holding.machine, self.holding.ownership) = (ended, Ownership::Released);
        if has_failed { Err(self.failure().await) } else { Ok(true) }
    }

    async fn failure(&self) -> Diagnostic {
        let machine = &self.holding.machine;
        let detail = format!(
            "The status of {} is {}. Mend the cause and apply again, or release it in MAAS.",
            describe(machine),
            machine.status
        );
        let events = self.fleet.machines().last_events(machine).await;
        Diagnostic::error("The release failed", detail).note(events)
    }
}

/// Runs `work`, during which MAAS frees the machine's AUTO addresses. A DNS name follows an AUTO
/// link, and would lead to the machine's next user.
async fn freeing_addresses<T>(
    fleet: &Fleet,
    machine: &api::Machine,
    work: impl Future<Output = fleet::Result<T>>,
) -> fleet::Result<T> {
    let links = machine.interface_set.iter().flat_map(|nic| &nic.links);
    let freed =
        links.filter(|link| link.mode == LinkMode::Auto).filter_map(|link| link.ip_address.clone());
    let mut freed: Vec<String> = freed.collect();
    if !freed.is_empty() && !fleet.capabilities().is_admin().await? {
        freed.clear();
    }
    let _claim = fleet.dns().claim_addresses(&freed, None).await?;
    fleet.dns().detach(&freed, &[]).await?.restore(work.await).await
}

/// MAAS 3.4 answers before the host is off. Until then the host uses its addresses, and its BMC
/// refuses the boot that an erase needs.
async fn wait_until_off(fleet: &Fleet, system_id: &SystemId) -> fleet::Result<()> {
    let end = Instant::now() + POWER_OFF_TIME;
    let is_on = |it: Arc<api::Machine>| {
        it.status == Broken && it.power_state == PowerState::On && it.power_type != api::MANUAL
    };
    while fleet.machines().fresh(system_id).await?.is_some_and(is_on) && Instant::now() < end {
        sleep(POWER_OFF_PAUSE).await;
    }
    Ok(())
}

fn unless_gone<T>(read: fleet::Result<T>) -> fleet::Result<Option<T>> {
    match read {
        Err(error) if error.is_gone() || error.maas().is_some_and(api::Error::is_forbidden) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}
