//! Installs an allocated machine, and waits for the result.

pub mod evidence;
mod log;

use std::sync::Arc;

use maas::{DeployParams, Status, VmHostKind};

use crate::allocations::{AllocatedMachine, Ownership};
use crate::{Fleet, MachineGuard, Result};

/// Deploys machines.
#[derive(Clone, Copy)]
pub struct Deployments<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Deployments<'_> {
    /// Starts the deployment, which writes over the machine's disks.
    pub async fn start(
        self,
        guard: &MachineGuard,
        allocated: &mut AllocatedMachine,
        params: &DeployParams,
    ) -> maas::Result<()> {
        self.start_as(None, guard, allocated, params).await
    }

    /// Like [`start`](Self::start). With a `vm_host`, the machine becomes a VM host of that kind.
    pub async fn start_as(
        self,
        vm_host: Option<VmHostKind>,
        guard: &MachineGuard,
        allocated: &mut AllocatedMachine,
        params: &DeployParams,
    ) -> maas::Result<()> {
        let started = guard.writer().deploy_as(vm_host, params).await;
        // These refusals are about the machine, and any other is about the request.
        if started
            .as_ref()
            .is_err_and(|error| matches!(error.fields()[..], ["network" | "storage"]))
        {
            self.fleet.allocations().note_failure(guard.system_id()).await;
        }
        allocated.advance(Arc::new(started?));
        Ok(())
    }

    /// Waits while the machine is Deploying. Unless the same deployment has then succeeded, it finds
    /// out whose the machine is by now.
    pub async fn wait(self, allocated: &mut AllocatedMachine) -> Result<()> {
        if allocated.status != Status::Deploying {
            return Ok(());
        }
        let ended = self
            .fleet
            .poller()
            .wait_while(&allocated.machine.system_id, &[Status::Deploying])
            .await?;
        let deployment = ended.current_installation_result_id;
        let is_same = deployment.is_some() && deployment == allocated.deployment;
        if is_same && ended.status == Status::Deployed {
            allocated.advance(ended);
        } else if !allocated.refresh(self.fleet).await? {
            allocated.ownership = Ownership::Taken;
        }
        let (allocations, system_id) = (self.fleet.allocations(), &allocated.machine.system_id);
        match (allocated.ownership, allocated.status) {
            (Ownership::Ours, Status::Deployed) => allocations.note_success(system_id).await,
            // MAAS goes back to Allocated when it cannot switch the host on.
            (Ownership::Ours, Status::FailedDeployment | Status::Allocated) => {
                allocations.note_failure(system_id).await
            }
            _ => {}
        }
        Ok(())
    }
}

/// Whether the deployment that was waited for has succeeded. `had_agent` says that the machine was
/// held under its agent name before the wait.
pub fn has_succeeded(allocated: &AllocatedMachine, had_agent: bool) -> bool {
    let AllocatedMachine { status, ownership, has_agent, .. } = *allocated;
    match status {
        Status::Allocated | Status::FailedDeployment => false,
        _ if had_agent => has_agent && ownership == Ownership::Ours,
        // Marking a machine fixed forgets the installation that would prove it ours.
        Status::Deployed => matches!(ownership, Ownership::Ours | Ownership::Unproven),
        _ => false,
    }
}
