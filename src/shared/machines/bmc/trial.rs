//! Keeps a machine's earlier BMC settings until the new ones have proved themselves.

use serde::{Deserialize, Serialize};

use super::store::require_own_bmc;
use super::{Bmc, MANUAL};
use crate::prelude::*;
use crate::shared::machines::require_unlocked;
use fleet::{MachineGuard, Record, SavedPower, Topic, Work, label};

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    /// `None` in a file from release 0.1.0, as is `tried`.
    system_id: Option<SystemId>,
    earlier: SavedPower,
    tried: Option<SavedPower>,
}

impl Work for Trial {
    const KIND: &'static str = "bmc";
}

impl Bmc {
    fn saved(&self, fleet: &Fleet) -> SavedPower {
        SavedPower::new(fleet.maas(), &self.power_type, &self.parameters)
    }

    fn opened(fleet: &Fleet, saved: &SavedPower) -> Self {
        Self { power_type: saved.power_type.clone(), parameters: saved.parameters(fleet.maas()) }
    }
}

impl Trial {
    /// End it once `wanted` works, or `earlier` is back. What would be refused anyway is refused here.
    pub async fn begin(
        fleet: &Fleet,
        machine: &api::Machine,
        earlier: &Bmc,
        wanted: &Bmc,
    ) -> Result<Record<Self>> {
        require_unlocked(machine)?;
        if earlier.is_left_by(wanted) {
            require_own_bmc(machine)?;
        }
        let system_id = &machine.system_id;
        let (earlier, tried) = (earlier.saved(fleet), Some(wanted.saved(fleet)));
        let trial = Self { system_id: Some(system_id.to_owned()), earlier, tried };
        Ok(fleet.recovery().begin(Topic::of(system_id), trial).await?)
    }

    pub async fn end(record: Option<Record<Self>>) -> Result<()> {
        let Some(record) = record else { return Ok(()) };
        Ok(record.finish().await?)
    }

    /// Plans an update if another run has not finished with the machine's BMC.
    pub fn plan_ending(cx: &Context, system_id: &SystemId) {
        if cx.recovery().has_record::<Self>(&Topic::of(system_id)) {
            cx.set_pending(
                "Another run has given the machine BMC settings, and not yet tried them.",
            );
        }
    }

    /// Takes back the settings that dead runs have left untried on this machine.
    pub async fn undo_on(cx: &Context, guard: &MachineGuard) -> Result<()> {
        let topic = Topic::of(guard.system_id());
        while let Some(record) = cx.recovery().resume(Some(&topic), |_| true).await? {
            undo(cx, guard, record).await?.into_iter().for_each(|warning| cx.warn(warning));
        }
        Ok(())
    }

    /// The same for every machine, without waiting for a run that may yet prove alive.
    pub async fn undo_all(fleet: &Fleet) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for left in &fleet.recovery().left_by_the_dead::<Self>().await? {
            let Some(system_id) = &left.work.system_id else { continue };
            let guard = fleet.locks().take(system_id).await?;
            if let Some(record) = fleet.recovery().take_over(left).await? {
                warnings.extend(undo(fleet, &guard, record).await?);
            }
        }
        Ok(warnings)
    }
}

async fn undo(
    fleet: &Fleet,
    guard: &MachineGuard,
    record: Record<Trial>,
) -> Result<Option<Diagnostic>> {
    let mut warning = None;
    if let Some(machine) = guard.find().await? {
        let (held, earlier) =
            (Bmc::held(guard, &machine).await?, Bmc::opened(fleet, &record.earlier));
        // Manual power is a step on the way to some BMCs. Anything else, somebody has set since.
        let is_untried = held.power_type == MANUAL
            || record
                .tried
                .as_ref()
                .is_none_or(|it| held.lacks(&Bmc::opened(fleet, it)).is_empty());
        if is_untried && !held.lacks(&earlier).is_empty() {
            earlier.restore(guard).await?;
        }
        if is_untried && record.earlier.lacks_secrets(fleet.maas()) {
            let detail = format!(
                "A killed run had changed the BMC of {}. Its earlier settings are back, apart from \
                 the password and other secrets, which only that run's API key can read. Set them \
                 again, unless this apply does.",
                label(&machine)
            );
            warning = Some(Diagnostic::warning("A BMC's secrets were not put back", detail));
        }
    }
    record.finish().await?;
    Ok(warning)
}
