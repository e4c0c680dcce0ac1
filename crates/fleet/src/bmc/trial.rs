//! Keeps a machine's earlier BMC settings until the new ones have proved themselves.

use serde::{Deserialize, Serialize};

use super::store::require_own_bmc;
use super::{Bmc, BmcError, Bmcs, MANUAL, SecretsLost};
use crate::{
    Fleet, MachineGuard, Record, Result, SavedPower, Topic, Work, label, require_unlocked,
};
use maas::SystemId;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Trial {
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

    fn from_saved(fleet: &Fleet, saved: &SavedPower) -> Self {
        Self { power_type: saved.power_type.clone(), parameters: saved.parameters(fleet.maas()) }
    }
}

impl Trial {
    /// End it once `wanted` works, or `earlier` is back. A change that is bound to be refused is
    /// refused here, so that it writes no record.
    pub async fn begin(
        fleet: &Fleet,
        machine: &maas::Machine,
        earlier: &Bmc,
        wanted: &Bmc,
    ) -> Result<Record<Self>, BmcError> {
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
        record.finish().await
    }
}

impl Bmcs<'_> {
    /// Whether another run has given the machine settings, and has not finished trying them.
    pub fn is_on_trial(self, system_id: &SystemId) -> bool {
        self.fleet.recovery().has_record::<Trial>(&Topic::of(system_id))
    }

    /// Takes back the settings that dead runs have left untried on this machine. `warn` is called at
    /// once, so that a later failure does not hide a loss.
    pub async fn undo_trials_on(
        self,
        guard: &MachineGuard,
        mut warn: impl FnMut(SecretsLost),
    ) -> Result<(), BmcError> {
        let topic = Topic::of(guard.system_id());
        while let Some(record) = self.fleet.recovery().resume(Some(&topic), |_| true).await? {
            undo(self.fleet, guard, record).await?.into_iter().for_each(&mut warn);
        }
        Ok(())
    }

    /// The same for every machine, without waiting for a run that may yet prove alive.
    pub async fn undo_trials(self, mut warn: impl FnMut(SecretsLost)) -> Result<(), BmcError> {
        let fleet = self.fleet;
        for left in &fleet.recovery().left_by_the_dead::<Trial>().await? {
            let Some(system_id) = &left.work.system_id else { continue };
            let guard = fleet.locks().take(system_id).await?;
            if let Some(record) = fleet.recovery().take_over(left).await? {
                undo(fleet, &guard, record).await?.into_iter().for_each(&mut warn);
            }
        }
        Ok(())
    }
}

async fn undo(
    fleet: &Fleet,
    guard: &MachineGuard,
    record: Record<Trial>,
) -> Result<Option<SecretsLost>, BmcError> {
    let mut warning = None;
    if let Some(machine) = guard.find().await? {
        let (held, earlier) =
            (Bmc::held(guard, &machine).await?, Bmc::from_saved(fleet, &record.earlier));
        // A move between shared BMCs passes through manual power. Settings that are neither manual
        // nor the tried ones were set by somebody since, and stay.
        let is_untried = held.power_type == MANUAL
            || record
                .tried
                .as_ref()
                .is_none_or(|it| held.lacks(&Bmc::from_saved(fleet, it)).is_empty());
        if is_untried && !held.lacks(&earlier).is_empty() {
            earlier.restore(guard).await?;
        }
        if is_untried && record.earlier.lacks_secrets(fleet.maas()) {
            warning = Some(SecretsLost(label(&machine)));
        }
    }
    record.finish().await?;
    Ok(warning)
}
