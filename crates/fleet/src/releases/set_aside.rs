//! Gives up a machine whose deployment failed, and leaves it Broken so that nobody gets it.

use maas::Status::{Broken, FailedDeployment};

use super::steps::{freeing_addresses, wait_until_off};
use super::{OnEvent, ReleaseError, Releases, restore};
use crate::allocations::{AllocatedMachine, Ownership};
use crate::{label, require_unlocked};

impl Releases<'_> {
    /// Puts back what the instance changed, and marks the machine broken, which erases nothing.
    /// Gives false, and changes nothing, unless the failed deployment is the instance's and this
    /// key's, or an earlier call has marked the machine already.
    pub async fn set_aside(
        self,
        allocated: &mut AllocatedMachine,
        on_event: OnEvent<'_>,
    ) -> Result<bool, ReleaseError> {
        let fleet = self.fleet;
        let guard = fleet.locks().take(&allocated.machine.system_id).await?;
        if !allocated.refresh(fleet).await? {
            return Ok(false);
        }
        let (machine, name) = (allocated.machine.clone(), label(&allocated.machine));
        let is_marked = allocated.is_leaving && machine.status == Broken;
        let may_mark = allocated.ownership == Ownership::Ours
            && machine.status == FailedDeployment
            && machine.owner.as_deref() == Some(fleet.capabilities().username().await?);
        if !is_marked && !may_mark {
            return Ok(false);
        }
        require_unlocked(&machine)?;
        let unlabelled = restore::unlabel(fleet, &guard, allocated).await;
        restore::warn_if_refused(&name, unlabelled, on_event)?;
        let comment = format!("Its deployment failed {}", allocated.signature());
        let shut_down = async {
            if !is_marked {
                guard.writer().take_out_of_service(&comment).await?;
            }
            wait_until_off(fleet, guard.system_id()).await
        };
        match freeing_addresses(fleet, &machine, shut_down).await {
            // MAAS deletes a VM that it composed.
            Err(error) if error.is_gone() => return Ok(true),
            outcome => outcome?,
        }
        if !allocated.refresh(fleet).await? {
            return Ok(true);
        }
        let status = allocated.machine.status;
        if status != Broken {
            let events = fleet.machines().last_events(&allocated.machine).await;
            return Err(ReleaseError::Failed { machine: name, status, events });
        }
        restore::unwire(&guard, allocated, on_event).await.map(|()| true)
    }
}
