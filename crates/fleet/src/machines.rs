//! Reads machines and their power settings by system id, shared and batched.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::batch::{Batcher, MAX_KEYS};
use super::companions::Part;
use super::slot::Slot;
use super::{Error, Fleet, Result};
use maas::{Client, ListedMachine, Machine, MachineFilter, PowerParameters};

/// The longest that a batch may take before its members ask by themselves.
const BATCH_TIME: Duration = Duration::from_secs(120);

pub type Listed = ListedMachine<Arc<Machine>>;

#[derive(Default)]
pub(super) struct Batches {
    machines: Batcher<String, Arc<Machine>>,
    power: Batcher<String, PowerParameters>,
}

/// For a batch: a member that is left out asks by itself, and so gets its own error.
pub(super) fn readable(all: Vec<Listed>) -> Vec<Arc<Machine>> {
    all.into_iter().filter_map(|listed| listed.whole.ok()).collect()
}

impl Fleet {
    /// The machine, read at most once between writes. `None` only if MAAS says that it is gone.
    ///
    /// While this process has its edit window open, it is shown as it was before.
    pub async fn machine(&self, system_id: &str) -> Result<Option<Arc<Machine>>> {
        let slot = self.slot(system_id);
        let read = match slot.before_window() {
            Some(_) => None,
            None => self.read_machine(&slot, None).await?,
        };
        Ok(slot.before_window().or(read))
    }

    /// Like [`machine`](Self::machine), from a read that begins after this call.
    pub async fn fresh_machine(&self, system_id: &str) -> Result<Option<Arc<Machine>>> {
        self.forget_machine(system_id);
        self.machine(system_id).await
    }

    /// Lists machines, and keeps them for later lookups. It is an error if one cannot be read.
    pub async fn list_machines(&self, filter: &MachineFilter) -> Result<Vec<Arc<Machine>>> {
        self.list_each(filter).await?.into_iter().map(|listed| Ok(listed.whole?)).collect()
    }

    /// Like [`list_machines`](Self::list_machines), but each machine fails by itself.
    pub async fn list_each(&self, filter: &MachineFilter) -> Result<Vec<Listed>> {
        let mut all = self.list_with(&self.client, filter).await?;
        for listed in &mut all {
            if let Some(before) = self.slot(&listed.summary.system_id).before_window() {
                *listed = Listed { summary: (&*before).into(), whole: Ok(before) };
            }
        }
        Ok(all)
    }

    /// Takes in the reply to a create or an allocate, which happen without a guard.
    pub fn remember_machine(&self, machine: Machine) -> Arc<Machine> {
        self.concerns(&machine.system_id);
        self.forget_machine(&machine.system_id);
        let machine = Arc::new(machine);
        // If another alias wrote during this call, it may have done so after MAAS made the reply.
        let is_latest = self.shared.writes.aliases.last_write() < Some(self.began);
        let read = if is_latest { Instant::now() + Duration::from_nanos(1) } else { self.began };
        self.keep(read, &machine);
        machine
    }

    /// For writes that change a machine from outside, such as tagging it.
    pub fn forget_machine(&self, system_id: &str) {
        self.slot(system_id).invalidate();
    }

    /// The BMC settings, passwords included. Waits while an edit window has taken them away.
    pub async fn power_parameters(&self, system_id: &str) -> Result<PowerParameters> {
        let slot = self.slot(system_id);
        loop {
            self.wait_until_closed(&slot).await?;
            let parameters = self.read_power(&slot, None).await?;
            if slot.before_window().is_none() {
                return Ok(parameters);
            }
        }
    }

    pub(super) fn slot(&self, system_id: &str) -> Arc<Slot> {
        self.shared.slots.get(system_id)
    }

    /// The machine as MAAS has it, from a read begun after the last write and after `since`.
    pub(super) async fn read_machine(
        &self,
        slot: &Slot,
        since: Option<Instant>,
    ) -> Result<Option<Arc<Machine>>> {
        self.concerns(&slot.system_id);
        let _reading = self.turn(&slot.reading).await?;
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
        let machine = self.client.machines().find(&slot.system_id).await?.map(Arc::new);
        match &machine {
            Some(machine) => self.keep(began, machine),
            None => slot.state().machine.store(began, None),
        }
        Ok(machine)
    }

    /// The machine as MAAS has it now. It is an error if it is gone.
    pub(super) async fn reread(&self, slot: &Slot) -> Result<Arc<Machine>> {
        let machine = self.read_machine(slot, Some(Instant::now())).await?;
        machine.ok_or_else(|| Error::gone(&slot.system_id))
    }

    /// The machine, for its status and identity: its interfaces may be outdated.
    pub(super) async fn machine_head(&self, slot: &Slot) -> Result<Option<Arc<Machine>>> {
        self.concerns(&slot.system_id);
        let cached =
            slot.before_window().map(Some).or_else(|| slot.state().machine.get(self.horizon(None)));
        match cached {
            Some(machine) => Ok(machine),
            None => self.machine(&slot.system_id).await,
        }
    }

    pub(super) async fn read_power(
        &self,
        slot: &Slot,
        since: Option<Instant>,
    ) -> Result<PowerParameters> {
        let _reading = self.turn(&slot.reading).await?;
        if let Some(parameters) = slot.state().power.get(self.horizon(since)) {
            return Ok(parameters);
        }
        let began = Instant::now();
        let fetch = |mut ids: Vec<String>| async move {
            let (_ahead, began) =
                (self.read_ahead(Part::Power, &mut ids, MAX_KEYS), Instant::now());
            let all = self.batch_client().machines().power_parameters_many(&ids).await;
            let all: HashMap<_, _> = all.unwrap_or_default().into_iter().collect();
            for (system_id, parameters) in &all {
                self.slot(system_id).state().power.store(began, parameters.clone());
            }
            all
        };
        let (batcher, even_alone) = (&self.shared.batches.power, self.can_read_ahead(Part::Power));
        let batched = batcher.join_or_lead(slot.system_id.clone(), even_alone, fetch);
        let parameters = match self.wait(|| "MAAS".into(), batched).await? {
            Some(parameters) => parameters,
            None => self.client.machines().power_parameters(&slot.system_id).await?,
        };
        slot.state().power.store(began, parameters.clone());
        Ok(parameters)
    }

    async fn batched_machine(&self, system_id: &str) -> Result<Option<Arc<Machine>>> {
        let fetch = |mut id: Vec<String>| async move {
            let _ahead = self.read_ahead(Part::Machine, &mut id, MAX_KEYS);
            if id.len() == 1 {
                // A list of one costs more than the machine's own URL.
                return HashMap::new();
            }
            let filter = MachineFilter { id, ..MachineFilter::default() };
            let found = self.list_with(&self.batch_client(), &filter).await.unwrap_or_default();
            let by_id =
                readable(found).into_iter().map(|machine| (machine.system_id.clone(), machine));
            by_id.collect::<HashMap<_, _>>()
        };
        let even_alone = self.can_read_ahead(Part::Machine);
        let batched =
            self.shared.batches.machines.join_or_lead(system_id.to_owned(), even_alone, fetch);
        self.wait(|| "MAAS".into(), batched).await
    }

    pub(super) async fn list_with(
        &self,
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

    /// Leaves half of the time for the single requests that tell each member what went wrong.
    pub(super) fn batch_client(&self) -> Client {
        let left = self.deadline.saturating_duration_since(Instant::now());
        self.at_most(BATCH_TIME.min(left / 2)).client
    }

    pub(super) fn keep(&self, began: Instant, machine: &Arc<Machine>) {
        self.slot(&machine.system_id).store(began, machine.clone());
        self.shared.names.learn(machine);
    }

    /// Waits for whoever is asking MAAS the same question.
    pub(super) async fn turn<'a, T>(
        &self,
        asking: &'a tokio::sync::Mutex<T>,
    ) -> Result<tokio::sync::MutexGuard<'a, T>> {
        self.wait(|| "MAAS".into(), asking.lock()).await
    }
}
