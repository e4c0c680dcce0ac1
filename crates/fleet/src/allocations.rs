//! Allocates machines, and tells whether one is still held under its agent name.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use crate::reads::batch::Batcher;
use crate::reads::machines::readable;
use crate::{Fleet, MachineGuard, Result, locked};
use maas::{AllocateParams, Machine, MachineFilter, SystemId};

/// A system id and an agent name.
type AllocationKey = (SystemId, String);

#[derive(Default)]
pub(crate) struct State {
    batch: Batcher<AllocationKey, Arc<Machine>>,
    /// The agent names of allocations that do not have their machine's lock yet.
    arriving: Mutex<BTreeSet<String>>,
}

/// Marks an allocation as arriving until it is dropped.
pub struct AllocationInFlight(Fleet, String);

impl Drop for AllocationInFlight {
    fn drop(&mut self) {
        locked(&self.0.shared.allocations.arriving).remove(&self.1);
    }
}

/// Allocates machines, and tells whether one is still held.
#[derive(Clone, Copy)]
pub struct Allocations<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Allocations<'_> {
    /// Announces an allocation. Keep the result until the machine's lock is taken.
    pub fn announce(self, agent_name: &str) -> AllocationInFlight {
        locked(&self.fleet.shared.allocations.arriving).insert(agent_name.to_owned());
        AllocationInFlight(self.fleet.clone(), agent_name.to_owned())
    }

    pub async fn allocate(self, params: &AllocateParams) -> Result<Arc<Machine>> {
        let machine = self.fleet.client.machines().allocate(&self.fleet.shared.key, params).await?;
        self.fleet.tenancies().note_allocation(&machine);
        Ok(self.fleet.machines().remember(machine))
    }

    /// Whether an allocation of this process may have taken a machine that it has not locked yet.
    pub(crate) fn is_allocating(self) -> bool {
        !locked(&self.fleet.shared.allocations.arriving).is_empty()
    }

    /// The machine, from a new read, if it is held under this agent name. `None` does not say that
    /// it is gone.
    pub async fn held(
        self,
        system_id: &SystemId,
        agent_name: &str,
    ) -> Result<Option<Arc<Machine>>> {
        let key = (system_id.to_owned(), agent_name.to_owned());
        let batched =
            self.fleet.shared.allocations.batch.join(key.clone(), |all| self.held_among(all));
        let machine = match self.fleet.wait(|| "MAAS".into(), batched).await? {
            Some(machine) => Some(machine),
            None => self.fleet.machines().list(&filter(vec![key])).await?.pop(),
        };
        Ok(machine.map(|now| self.fleet.machines().slot(system_id).before_window().unwrap_or(now)))
    }

    /// The reply does not say which agent name matched. Each is given to one machine only, so it
    /// was the machine's own, unless a stale holding names the same machine.
    async fn held_among(self, mut all: Vec<AllocationKey>) -> HashMap<AllocationKey, Arc<Machine>> {
        let ids: Vec<SystemId> = all.iter().map(|(id, _)| id.clone()).collect();
        all.retain(|(id, _)| ids.iter().filter(|other| *other == id).count() == 1);
        if all.is_empty() {
            return HashMap::new();
        }
        let found =
            self.fleet.machines().list_with(&self.fleet.batch_client(), &filter(all.clone())).await;
        let found = readable(found.unwrap_or_default());
        let pair = |key: AllocationKey| {
            let machine = found.iter().find(|machine| machine.system_id == key.0)?;
            Some((key, machine.clone()))
        };
        all.into_iter().filter_map(pair).collect()
    }
}

impl MachineGuard {
    /// Whether this process has just allocated the machine, and is waiting for this lock to use it.
    pub async fn is_awaited(&self) -> Result<bool> {
        let fleet = &self.access.fleet;
        let names = Vec::from_iter(locked(&fleet.shared.allocations.arriving).iter().cloned());
        for names in names.chunks(100) {
            let (id, agent_name) = (vec![self.system_id().to_owned()], names.to_vec());
            let filter = MachineFilter { id, agent_name, ..MachineFilter::default() };
            if !fleet.machines().list_each(&filter).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn filter(keys: Vec<AllocationKey>) -> MachineFilter {
    let (id, agent_name) = keys.into_iter().unzip();
    MachineFilter { id, agent_name, ..MachineFilter::default() }
}
