//! Tells whether machines are held under their agent names. No reply shows that name, but a list can
//! filter on it.

use std::collections::HashMap;
use std::sync::Arc;

use maas::{Machine, MachineFilter, SystemId};

use super::{AllocationKey, Allocations};
use crate::reads::batch::Lead;
use crate::reads::machines::readable;
use crate::{Result, locked};

type Held = HashMap<AllocationKey, Arc<Machine>>;

impl Allocations<'_> {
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
        self.or_alone(key, batched).await
    }

    /// Like [`held`](Self::held), for a refresh, which any read of its own run will do for.
    pub async fn held_in_refresh(
        self,
        system_id: &SystemId,
        agent_name: &str,
    ) -> Result<Option<Arc<Machine>>> {
        let (state, prefetch) = (&self.fleet.shared.allocations, self.fleet.prefetch());
        prefetch.note_allocation(system_id, agent_name);
        if !prefetch.only_refreshes() {
            return self.held(system_id, agent_name).await;
        }
        let key = (system_id.to_owned(), agent_name.to_owned());
        drop(self.fleet.turn(&self.fleet.machines().slot(system_id).reading).await?);
        if let Some(machine) = locked(&state.read_ahead).remove(&key) {
            return Ok(Some(machine));
        }
        let fetch = |mut all: Vec<AllocationKey>| async move {
            let asked = all.len();
            let _ahead = prefetch.allocations_ahead(&mut all);
            let held = self.held_using_earlier_reads(all.clone()).await;
            let ahead = all.iter().skip(asked).filter_map(|key| held.get_key_value(key));
            locked(&state.read_ahead).extend(ahead.map(|(key, it)| (key.clone(), it.clone())));
            held
        };
        let batched = state.batch.join_or_lead(
            key.clone(),
            Lead { even_alone: prefetch.expects_allocations(), waits_for: None },
            fetch,
        );
        self.or_alone(key, batched).await
    }

    async fn or_alone(
        self,
        key: AllocationKey,
        batched: impl Future<Output = Option<Arc<Machine>>>,
    ) -> Result<Option<Arc<Machine>>> {
        let slot = self.fleet.machines().slot(&key.0);
        let machine = match self.fleet.wait(|| "MAAS".into(), batched).await? {
            Some(machine) => Some(machine),
            None => self.fleet.machines().list(&filter(vec![key])).await?.pop(),
        };
        Ok(machine.map(|now| slot.before_window().unwrap_or(now)))
    }

    async fn held_among(self, all: Vec<AllocationKey>) -> Held {
        let all = with_unique_machines(all);
        if all.is_empty() {
            return Held::new();
        }
        let (client, filter) = (self.fleet.batch_client(), filter(all.clone()));
        let found =
            readable(self.fleet.machines().list_with(&client, &filter).await.unwrap_or_default());
        let pair = |key: AllocationKey| {
            let machine = found.iter().find(|machine| machine.system_id == key.0)?;
            Some((key, machine.clone()))
        };
        all.into_iter().filter_map(pair).collect()
    }

    /// Of the machines that the run has read already, it asks for those without their agent name,
    /// which is mostly none. A name is never given twice, so one that has it now had it then too.
    async fn held_using_earlier_reads(self, all: Vec<AllocationKey>) -> Held {
        let (mut held, mut unread) = (Held::new(), Vec::new());
        for key in with_unique_machines(all) {
            let earlier = self.fleet.machines().slot(&key.0).state().machine.get(None).flatten();
            match earlier {
                Some(machine) => _ = held.insert(key, machine),
                None => unread.push(key),
            }
        }
        if !held.is_empty() {
            let (id, not_agent_name) = held.keys().cloned().unzip();
            let filter = MachineFilter { id, not_agent_name, ..MachineFilter::default() };
            match self.fleet.machines().list_with(&self.fleet.batch_client(), &filter).await {
                Ok(lost) => {
                    held.retain(|key, _| lost.iter().all(|it| it.summary.system_id != key.0))
                }
                Err(_) => held.clear(),
            }
        }
        held.extend(self.held_among(unread).await);
        held
    }
}

/// A reply does not say which agent name matched. Each is given to one machine only, so it was the
/// machine's own, unless an outdated instance names the same machine.
fn with_unique_machines(mut all: Vec<AllocationKey>) -> Vec<AllocationKey> {
    let ids: Vec<SystemId> = all.iter().map(|(id, _)| id.clone()).collect();
    all.retain(|(id, _)| ids.iter().filter(|other| *other == id).count() == 1);
    all
}

fn filter(keys: Vec<AllocationKey>) -> MachineFilter {
    let (id, agent_name) = keys.into_iter().unzip();
    MachineFilter { id, agent_name, ..MachineFilter::default() }
}
