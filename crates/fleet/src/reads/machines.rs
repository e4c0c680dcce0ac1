//! Reads machines by system id, shared and batched.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;

use super::batch::{Batcher, Lead};
use super::prefetch::Part;
use super::slot::Slot;
use crate::{Error, Fleet, Result};
use maas::{Client, ListedMachine, Machine, MachineFilter, SystemId};

pub type Listed = ListedMachine<Arc<Machine>>;

pub(crate) type Batch = Batcher<SystemId, Arc<Machine>>;

/// Drops the machines that cannot be read. A batch member whose machine is dropped asks by itself,
/// and so gets its own error.
pub(crate) fn readable(all: Vec<Listed>) -> Vec<Arc<Machine>> {
    all.into_iter().filter_map(|listed| listed.whole.ok()).collect()
}

/// Reads machines by system id, at most once between writes.
#[derive(Clone, Copy)]
pub struct Machines<'a> {
    pub(crate) fleet: &'a Fleet,
}

impl Machines<'_> {
    /// The machine, read at most once between writes. `None` only if MAAS says that it is gone.
    ///
    /// While this process has its edit window open, it is shown as it was before.
    pub async fn get(self, system_id: &SystemId) -> Result<Option<Arc<Machine>>> {
        let slot = self.slot(system_id);
        let read = match slot.before_window() {
            Some(_) => None,
            None => self.read(&slot, None).await?,
        };
        Ok(slot.before_window().or(read))
    }

    /// Like [`get`](Self::get), from a read that begins after this call.
    pub async fn fresh(self, system_id: &SystemId) -> Result<Option<Arc<Machine>>> {
        self.forget(system_id);
        self.get(system_id).await
    }

    /// Lists machines, and keeps them for later lookups. It is an error if one cannot be read.
    pub async fn list(self, filter: &MachineFilter) -> Result<Vec<Arc<Machine>>> {
        self.list_each(filter).await?.into_iter().map(|listed| Ok(listed.whole?)).collect()
    }

    /// Like [`list`](Self::list), but each machine fails by itself.
    pub async fn list_each(self, filter: &MachineFilter) -> Result<Vec<Listed>> {
        let mut all = self.list_with(&self.fleet.client, filter).await?;
        for listed in &mut all {
            if let Some(before) = self.slot(&listed.summary.system_id).before_window() {
                *listed = Listed { summary: (&*before).into(), whole: Ok(before) };
            }
        }
        Ok(all)
    }

    /// Takes in the reply to a create or an allocate, which happen without a guard.
    pub fn remember(self, machine: Machine) -> Arc<Machine> {
        self.fleet.prefetch().note_machine(&machine.system_id);
        self.forget(&machine.system_id);
        let machine = Arc::new(machine);
        // If another alias wrote during this call, it may have done so after MAAS made the reply.
        let is_latest = self.fleet.shared.writes.aliases.last_write() < Some(self.fleet.began);
        let read =
            if is_latest { Instant::now() + Duration::from_nanos(1) } else { self.fleet.began };
        self.keep(read, &machine);
        machine
    }

    /// For writes that change a machine from outside, such as tagging it.
    pub fn forget(self, system_id: &SystemId) {
        self.slot(system_id).invalidate();
    }

    /// Records that this run refreshes machines, which an apply does not.
    pub fn note_refresh(self) {
        self.fleet.shared.has_refreshed.store(true, Ordering::Relaxed);
    }

    pub fn has_refreshed(self) -> bool {
        self.fleet.shared.has_refreshed.load(Ordering::Relaxed)
    }

    pub(crate) fn slot(self, system_id: &SystemId) -> Arc<Slot> {
        self.fleet.shared.slots.get(system_id)
    }

    /// The machine as MAAS has it, from a read begun after the last write and after `since`.
    pub(crate) async fn read(
        self,
        slot: &Slot,
        since: Option<Instant>,
    ) -> Result<Option<Arc<Machine>>> {
        self.fleet.prefetch().note_machine(&slot.system_id);
        let _reading = self.fleet.turn(&slot.reading).await?;
        let cached = {
            let state = slot.state();
            state.machine.get(self.horizon(since).max(state.interfaces_written))
        };
        if let Some(machine) = cached {
            return Ok(machine);
        }
        if let Some(machine) = self.batched_machine(&slot.system_id).await? {
            return Ok(Some(machine));
        }
        let began = Instant::now();
        let machine = self.fleet.client.machines().find(&slot.system_id).await?.map(Arc::new);
        match &machine {
            Some(machine) => self.keep(began, machine),
            None => slot.state().machine.store(began, None),
        }
        Ok(machine)
    }

    /// The machine as MAAS has it now. It is an error if it is gone.
    pub(crate) async fn reread(self, slot: &Slot) -> Result<Arc<Machine>> {
        let machine = self.read(slot, Some(Instant::now())).await?;
        machine.ok_or_else(|| Error::gone(&slot.system_id))
    }

    /// The machine, for its status and identity: its interfaces may be outdated.
    pub(crate) async fn head(self, slot: &Slot) -> Result<Option<Arc<Machine>>> {
        self.fleet.prefetch().note_machine(&slot.system_id);
        let cached =
            slot.before_window().map(Some).or_else(|| slot.state().machine.get(self.horizon(None)));
        match cached {
            Some(machine) => Ok(machine),
            None => self.get(&slot.system_id).await,
        }
    }

    async fn batched_machine(self, system_id: &SystemId) -> Result<Option<Arc<Machine>>> {
        let fetch = |mut id: Vec<SystemId>| async move {
            let _ahead = self.fleet.prefetch().read_ahead(Part::Machine, &mut id);
            if id.len() == 1 {
                // A list of one costs more than the machine's own URL.
                return HashMap::new();
            }
            let filter = MachineFilter { id, ..MachineFilter::default() };
            let found =
                self.list_with(&self.fleet.batch_client(), &filter).await.unwrap_or_default();
            let by_id =
                readable(found).into_iter().map(|machine| (machine.system_id.clone(), machine));
            by_id.collect::<HashMap<_, _>>()
        };
        // An edit window is to be short.
        let has_window = self.slot(system_id).state().window.is_some();
        let waits_for = Some(&self.fleet.client).filter(|_| !has_window);
        let even_alone = self.fleet.prefetch().can_read_ahead(Part::Machine);
        let batched = self.fleet.shared.machine_batch.join_or_lead(
            system_id.to_owned(),
            Lead { even_alone, waits_for },
            fetch,
        );
        self.fleet.wait(|| "MAAS".into(), batched).await
    }

    pub(crate) async fn list_with(
        self,
        client: &Client,
        filter: &MachineFilter,
    ) -> maas::Result<Vec<Listed>> {
        let began = Instant::now();
        let keep = |ListedMachine { summary, whole }: ListedMachine| Listed {
            summary,
            whole: whole.map(Arc::new).inspect(|machine| self.keep(began, machine)),
        };
        Ok(client.machines().list_each(filter).await?.into_iter().map(keep).collect())
    }

    pub(crate) fn keep(self, began: Instant, machine: &Arc<Machine>) {
        self.slot(&machine.system_id).store(began, machine.clone());
        self.fleet.shared.names.learn(machine);
    }
}
