//! Gives a machine back as it was found.
//!
//! Anybody may take a machine once it is Ready, so all is put back before the release. MAAS changes
//! no link of a Deployed machine, which is therefore marked broken first.

mod erase;
mod error;
mod restore;
mod set_aside;
pub(crate) mod steps;

use maas::Status::{self, *};
use maas::{Machine, ReleaseParams};

pub use error::{EraseObstacle, ReleaseError, ReleaseEvent, RestoreError};

use self::steps::{Steps, unless_gone};
use crate::allocations::{AllocatedMachine, Ownership, RELEASING};
use crate::{Fleet, Result, label, require_unlocked};

const FAILED: [Status; 2] = [FailedReleasing, FailedDiskErasing];

/// Is told of a release's progress and warnings as they arise, since an error may still follow.
pub type OnEvent<'a> = &'a (dyn Fn(ReleaseEvent) + Sync);

/// Gives machines back.
#[derive(Clone, Copy)]
pub struct Releases<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Releases<'_> {
    /// Puts back what the instance changed, and releases the machine if it is provably the instance's.
    pub async fn give_back(
        self,
        allocated: &mut AllocatedMachine,
        request: ReleaseParams,
        on_event: OnEvent<'_>,
    ) -> Result<(), ReleaseError> {
        let fleet = self.fleet;
        let guard = fleet.locks().take(&allocated.machine.system_id).await?;
        if !allocated.refresh(fleet).await? {
            return Ok(());
        }
        let (status, name) = (allocated.machine.status, label(&allocated.machine));
        if matches!(allocated.ownership, Ownership::Unproven | Ownership::Taken) {
            on_event(ReleaseEvent::Unproven { machine: name.clone(), status });
            if allocated.ownership == Ownership::Taken || status != Broken {
                return Ok(());
            }
        }
        restore::note_halfway(allocated);
        let releases = may_release(allocated);
        let marks_broken = releases && is_to_be_marked_broken(fleet, allocated).await?;
        if releases {
            check_releasable(&allocated.machine)?;
            self.check_erase(&request, &allocated.machine).await?;
        }
        if marks_broken && request.force.is_none() {
            require_no_vm_host(fleet, &allocated.machine).await?;
        }
        restore::warn_if_refused(
            &name,
            restore::unlabel(fleet, &guard, allocated).await,
            on_event,
        )?;
        let mut steps = Steps { on_event, fleet, guard: &guard, allocated };
        let is_there = if releases {
            on_event(ReleaseEvent::Releasing { machine: name });
            steps.release(request, marks_broken).await?
        } else if RELEASING.contains(&status) || FAILED.contains(&status) {
            let ended =
                unless_gone(fleet.poller().wait_while(guard.system_id(), &RELEASING).await)?;
            steps.conclude(ended).await?
        } else {
            true
        };
        // Links are left only if somebody else released it, or it could not be marked broken.
        if is_there { restore::unwire(&guard, allocated, on_event).await } else { Ok(()) }
    }
}

fn may_release(allocated: &AllocatedMachine) -> bool {
    match allocated.ownership {
        // Releasing would put a machine back in service that an operator has taken out.
        Ownership::Ours => !allocated.is_to_stay_broken(),
        Ownership::Released => {
            allocated.is_leaving
                || ((allocated.has_agent || allocated.intervention.is_some_and(|it| it.is_proven))
                    && FAILED.contains(&allocated.machine.status))
        }
        Ownership::Unproven | Ownership::Taken => false,
    }
}

/// Whether the machine has to be Broken for its links to be put back, and this key may mark it so.
async fn is_to_be_marked_broken(fleet: &Fleet, allocated: &AllocatedMachine) -> Result<bool> {
    let AllocatedMachine { machine, originals, .. } = allocated;
    let is_needed = match machine.status {
        Broken => false,
        // The release would delete a bridge that is made while the machine is Allocated.
        Allocated => restore::lacks_bridge(originals, machine),
        _ => true,
    };
    Ok(is_needed
        && restore::is_wired(originals, machine)
        && machine.owner.as_deref() == Some(fleet.capabilities().username().await?))
}

fn check_releasable(machine: &Machine) -> Result<(), ReleaseError> {
    require_unlocked(machine)?;
    match machine.status {
        Allocated | Deploying | Deployed | FailedDeployment | Broken | FailedReleasing
        | FailedDiskErasing => Ok(()),
        status => Err(ReleaseError::WrongStatus { machine: label(machine), status }),
    }
}

/// MAAS refuses to release a VM host, but would let it be marked broken, which stops its VMs.
async fn require_no_vm_host(fleet: &Fleet, machine: &Machine) -> Result<(), ReleaseError> {
    let Some(host) = fleet.maas().vm_hosts().on(&machine.system_id).await?.pop() else {
        return Ok(());
    };
    Err(ReleaseError::RunsVmHost { machine: label(machine), host: host.name })
}
