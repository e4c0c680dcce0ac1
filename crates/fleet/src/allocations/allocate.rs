//! Takes a machine that satisfies the constraints, or says why there is none.

use std::sync::Arc;

use maas::{AllocateParams, Machine, MachineFilter, Status, SystemId};

use super::candidates::size;
use super::constraints::{by_place, failures};
use super::{AllocationError, Allocations};
use crate::{Error, Result};

/// The kinds of VM host that compose a machine when none matches.
const VM_HOSTS: [&str; 2] = ["lxd", "virsh"];

/// Why no machine was allocated.
pub enum Miss {
    Certain(AllocationError),
    /// MAAS may have allocated one all the same.
    Unclear(Error),
}

impl Allocations<'_> {
    /// Takes a Ready machine, `preferred` if that fits. It fails at once if none matches.
    pub(super) async fn allocate(
        self,
        mut want: AllocateParams,
        may_compose: bool,
        preferred: Option<&SystemId>,
    ) -> Result<Arc<Machine>, Miss> {
        if want.hostname.is_none() && want.system_id.is_none() {
            let waited = self.fleet.reinstalls().wait_until_none_is_free().await;
            waited.map_err(|error| Miss::Certain(error.into()))?;
        }
        // With a system id MAAS composes nothing, and the request is safe to send twice.
        if want.hostname.is_some() {
            let named = self.named_machine(&want).await.map_err(Miss::Certain)?;
            want.system_id = named.map(|machine| machine.system_id.clone());
        }
        if let Some(system_id) = &want.system_id {
            self.require_not_reinstalling(system_id).await.map_err(Miss::Certain)?;
        }
        let taken = if want.system_id.is_some() {
            self.attempt(&want).await
        } else {
            Box::pin(self.allocate_any(&want, may_compose, preferred)).await
        };
        match taken {
            Ok(Some(machine)) => Ok(machine),
            Ok(None)
                if want.system_id.is_none()
                    && self.kept_machines().iter().any(|id| Some(id) != preferred) =>
            {
                Err(Miss::Certain(AllocationError::OthersKept))
            }
            Ok(None) if want.system_id.is_none() && self.fleet.reinstalls().keeps_any() => {
                Err(Miss::Certain(AllocationError::OthersReinstalling))
            }
            Ok(None) => {
                let named = self.named_machine(&want).await.map_err(Miss::Certain)?;
                Err(Miss::Certain(AllocationError::NoMatch { named }))
            }
            Err(error) if error.maas().is_some_and(maas::Error::is_unclear) => {
                Err(Miss::Unclear(error))
            }
            Err(error) => Err(Miss::Certain(error.into())),
        }
    }

    async fn require_not_reinstalling(self, system_id: &SystemId) -> Result<(), AllocationError> {
        let reinstalls = self.fleet.reinstalls();
        if reinstalls.keeps(system_id) {
            // It may have ended since this run listed the records.
            self.fleet.recovery().list_records(Some(tokio::time::Instant::now())).await?;
        }
        if !reinstalls.keeps(system_id) {
            return Ok(());
        }
        let file = reinstalls.record_file(system_id);
        Err(AllocationError::Reinstalling { system_id: system_id.clone(), file })
    }

    async fn allocate_any(
        self,
        want: &AllocateParams,
        may_compose: bool,
        preferred: Option<&SystemId>,
    ) -> Result<Option<Arc<Machine>>> {
        if let Some(system_id) = preferred
            && let Some(machine) = self.attempt_one(want, system_id).await?
        {
            return Ok(Some(machine));
        }
        let failed = self.failed_machines().await?;
        let any_will_do = failed.is_empty() && !self.fleet.reinstalls().keeps_any();
        match self.free_pick().await?.filter(|_| any_will_do) {
            Some(_picking) if may_compose => self.attempt(want).await,
            Some(_picking) => self.allocate_existing(want).await,
            None => self.allocate_choosily(want, may_compose, &failed).await,
        }
    }

    pub(super) async fn attempt_one(
        self,
        want: &AllocateParams,
        system_id: &SystemId,
    ) -> Result<Option<Arc<Machine>>> {
        self.attempt(&AllocateParams { system_id: Some(system_id.clone()), ..want.clone() }).await
    }

    /// `None` if no machine matches.
    pub(super) async fn attempt(self, want: &AllocateParams) -> Result<Option<Arc<Machine>>> {
        let machine =
            match self.fleet.client.machines().allocate(&self.fleet.shared.key, want).await {
                Err(error) if error.is_conflict() => return Ok(None),
                outcome => outcome?,
            };
        self.fleet.tenancies().note_allocation(&machine);
        Ok(Some(self.fleet.machines().remember(machine)))
    }

    /// MAAS has no switch against composing. Excluding VM hosts does it, but hides the VMs that exist
    /// already, so those are then asked for one by one.
    async fn allocate_existing(self, want: &AllocateParams) -> Result<Option<Arc<Machine>>> {
        let pod_type = VM_HOSTS.map(str::to_owned).to_vec();
        let metal = AllocateParams { not_pod_type: Some(pod_type.clone()), ..want.clone() };
        if let Some(machine) = self.attempt(&metal).await? {
            return Ok(Some(machine));
        }
        let ready = MachineFilter { status: vec![Status::Ready], pod_type, ..by_place(want) };
        let listed = self.fleet.machines().list_each(&ready).await?;
        let mut vms: Vec<_> = listed.into_iter().filter_map(|vm| vm.whole.ok()).collect();
        vms.retain(|vm| failures(want, vm).is_empty());
        vms.sort_by_key(|vm| size(vm));
        for vm in vms {
            if let Some(machine) = self.attempt_one(want, &vm.system_id).await? {
                return Ok(Some(machine));
            }
        }
        Ok(None)
    }
}
