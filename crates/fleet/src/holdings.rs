//! Allocates machines, and tells whether one is still held under its agent name.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use super::batch::Batcher;
use super::machines::readable;
use super::{Fleet, MachineGuard, Result, locked};
use maas::{AllocateParams, Machine, MachineFilter};

/// A system id and an agent name.
type Holding = (String, String);

#[derive(Default)]
pub(super) struct Holdings {
    batch: Batcher<Holding, Arc<Machine>>,
    /// The agent names of allocations that do not have their machine's lock yet.
    arriving: Mutex<BTreeSet<String>>,
}

/// Marks an allocation as arriving until it is dropped.
pub struct Arrival(Fleet, String);

impl Drop for Arrival {
    fn drop(&mut self) {
        locked(&self.0.shared.holdings.arriving).remove(&self.1);
    }
}

impl Fleet {
    /// Announces an allocation. Keep the result until the machine's lock is taken.
    pub fn announce(&self, agent_name: &str) -> Arrival {
        locked(&self.shared.holdings.arriving).insert(agent_name.to_owned());
        Arrival(self.clone(), agent_name.to_owned())
    }

    pub async fn allocate(&self, params: &AllocateParams) -> Result<Arc<Machine>> {
        let machine = self.client.machines().allocate(&self.shared.key, params).await?;
        self.note_allocation(&machine);
        Ok(self.remember_machine(machine))
    }

    /// Whether an allocation of this process may have taken a machine that it has not locked yet.
    pub(super) fn is_allocating(&self) -> bool {
        !locked(&self.shared.holdings.arriving).is_empty()
    }

    /// The machine, from a new read, if it is held under this agent name. `None` does not say that
    /// it is gone.
    pub async fn held(&self, system_id: &str, agent_name: &str) -> Result<Option<Arc<Machine>>> {
        let holding = (system_id.to_owned(), agent_name.to_owned());
        let batched = self.shared.holdings.batch.join(holding.clone(), |all| self.held_among(all));
        let machine = match self.wait(|| "MAAS".into(), batched).await? {
            Some(machine) => Some(machine),
            None => self.list_machines(&filter(vec![holding])).await?.pop(),
        };
        Ok(machine.map(|now| self.slot(system_id).before_window().unwrap_or(now)))
    }

    /// The reply does not say which agent name matched. Each is given to one machine only, so it
    /// was the machine's own, unless a stale holding names the same machine.
    async fn held_among(&self, mut all: Vec<Holding>) -> HashMap<Holding, Arc<Machine>> {
        let ids: Vec<String> = all.iter().map(|(id, _)| id.clone()).collect();
        all.retain(|(id, _)| ids.iter().filter(|other| *other == id).count() == 1);
        if all.is_empty() {
            return HashMap::new();
        }
        let found = self.list_with(&self.batch_client(), &filter(all.clone())).await;
        let found = readable(found.unwrap_or_default());
        let pair = |holding: Holding| {
            let machine = found.iter().find(|machine| machine.system_id == holding.0)?;
            Some((holding, machine.clone()))
        };
        all.into_iter().filter_map(pair).collect()
    }
}

impl MachineGuard {
    /// Whether this process has just allocated the machine, and is waiting for this lock to use it.
    pub async fn is_awaited(&self) -> Result<bool> {
        let fleet = &self.access.fleet;
        let names = Vec::from_iter(locked(&fleet.shared.holdings.arriving).iter().cloned());
        for names in names.chunks(100) {
            let (id, agent_name) = (vec![self.system_id().to_owned()], names.to_vec());
            let filter = MachineFilter { id, agent_name, ..MachineFilter::default() };
            if !fleet.list_each(&filter).await?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn filter(holdings: Vec<Holding>) -> MachineFilter {
    let (id, agent_name) = holdings.into_iter().unzip();
    MachineFilter { id, agent_name, ..MachineFilter::default() }
}
