//! Reads the BMC settings of machines, shared and batched.

use std::collections::HashMap;

use maas::{PowerParameters, SystemId};
use tokio::time::Instant;

use super::Bmcs;
use crate::Result;
use crate::reads::batch::{Batcher, Lead};
use crate::reads::prefetch::Part;
use crate::reads::slot::Slot;

pub(crate) type Batch = Batcher<SystemId, PowerParameters>;

impl Bmcs<'_> {
    /// The BMC settings, passwords included. Waits while an edit window has taken them away.
    pub async fn parameters(self, system_id: &SystemId) -> Result<PowerParameters> {
        let slot = self.fleet.machines().slot(system_id);
        loop {
            self.fleet.windows().wait_until_closed(&slot).await?;
            let parameters = self.read(&slot, None).await?;
            if slot.before_window().is_none() {
                return Ok(parameters);
            }
        }
    }

    pub(crate) async fn read(self, slot: &Slot, since: Option<Instant>) -> Result<PowerParameters> {
        let _reading = self.fleet.turn(&slot.reading).await?;
        if let Some(parameters) = slot.state().power.get(self.fleet.machines().horizon(since)) {
            return Ok(parameters);
        }
        let began = Instant::now();
        let fetch = |mut ids: Vec<SystemId>| async move {
            let (_ahead, began) =
                (self.fleet.prefetch().read_ahead(Part::Power, &mut ids), Instant::now());
            let all = self.fleet.batch_client().machines().power_parameters_many(&ids).await;
            let all: HashMap<_, _> = all.unwrap_or_default().into_iter().collect();
            for (system_id, parameters) in &all {
                self.fleet
                    .machines()
                    .slot(system_id)
                    .state()
                    .power
                    .store(began, parameters.clone());
            }
            all
        };
        let (batcher, even_alone) =
            (&self.fleet.shared.bmcs.batch, self.fleet.prefetch().can_read_ahead(Part::Power));
        let batched = batcher.join_or_lead(
            slot.system_id.clone(),
            Lead { even_alone, waits_for: None },
            fetch,
        );
        let parameters = match self.fleet.wait(|| "MAAS".into(), batched).await? {
            Some(parameters) => parameters,
            None => self.fleet.client.machines().power_parameters(&slot.system_id).await?,
        };
        slot.state().power.store(began, parameters.clone());
        Ok(parameters)
    }
}
