//! Writes one machine's power settings, and leaves those of the other machines on its BMC alone.
//!
//! MAAS keeps one record for the BMC of a chassis, such as a PDU or a hypervisor. A write that
//! keeps the power type edits that record, for every machine on it. A write that changes the power
//! type picks or makes a record for this machine alone, so a move goes by way of manual power.

use std::sync::Arc;
use std::time::Duration;

use super::trial::Trial;
use super::{Bmc, BmcError, ChangeError, MANUAL, PutBack, Stage};
use crate::{Error, MachineGuard, Record, label};

/// How long an undo may take, even after an interruption.
pub(super) const UNDO_TIME: Duration = Duration::from_secs(120);

/// The power types whose BMC serves one machine.
const UNSHARED: [&str; 7] = ["", "amt", "ipmi", MANUAL, "openbmc", "webhook", "wedge"];

/// The parameters that give a machine's place on a BMC that serves several.
#[rustfmt::skip]
pub(super) const PLACES: [&str; 15] = [
    "blade_id", "instance_name", "lpar", "node_id", "node_outlet", "nova_id", "outlet_id",
    "power_hwaddress", "power_id", "power_partition_name", "power_uuid", "power_vm_name",
    "server_name", "system_id", "uuid",
];

/// The secrets that do not tell one BMC from another.
const SECRETS: [&str; 5] = ["key", "os_password", "password", "power_pass", "power_token_secret"];

impl Bmc {
    /// Whether `wanted` takes the machine from a BMC that others may share to another of its type.
    pub(super) fn is_left_by(&self, wanted: &Self) -> bool {
        let names_another = |key: &&str| !PLACES.contains(key) && !SECRETS.contains(key);
        self.power_type == wanted.power_type
            && !UNSHARED.contains(&self.power_type.as_str())
            && self.lacks(wanted).iter().any(names_another)
    }

    /// Whether `wanted` leads to the same machine as these settings. `None` if either says too little.
    pub fn leads_where(&self, wanted: &Self) -> Option<bool> {
        let has = |bmc: &Self, key: &str| !bmc.shown(key).is_empty();
        let held = || PLACES.into_iter().chain([super::ADDRESS]).filter(|key| has(self, key));
        let differing = self.lacks(wanted);
        if held().any(|key| has(wanted, key) && differing.contains(&key)) {
            return Some(false);
        }
        (has(self, super::ADDRESS) && held().all(|key| has(wanted, key))).then_some(true)
    }

    /// Whether the machine is the one at `address`. `None` if that does not say, as on a PDU.
    pub fn has_address(&self, address: &str) -> Option<bool> {
        let mut wanted = Self::default();
        wanted.set(super::ADDRESS, Some(address));
        self.leads_where(&wanted)
    }

    /// Replaces these settings by `wanted`, along with the rest of `params`. Gives the machine and
    /// its settings afterwards. A move to another shared BMC needs a [`Trial`].
    pub(super) async fn replace(
        &self,
        guard: &MachineGuard,
        wanted: &Self,
        params: maas::MachineParams,
    ) -> Result<(Arc<maas::Machine>, Self), ChangeError> {
        let mut sent = wanted.clone();
        let moves = self.is_left_by(wanted);
        if moves {
            guard.update(&Self::manual().add_to(Default::default())).await.map_err(unstored)?;
            // Manual power has dropped the parameters that the configuration leaves unset.
            sent.parameters = self.parameters.clone();
            let given = wanted.parameters.0.iter().filter(|(_, value)| !value.is_null());
            sent.parameters.0.extend(given.map(|(key, value)| (key.clone(), value.clone())));
        }
        let machine = guard
            .update(&sent.add_to(params))
            .await
            .map_err(|error| if moves { unconfirmed(error) } else { unstored(error) })?;
        let held = Self::held(guard, &machine).await.map_err(unconfirmed)?;
        held.confirm(wanted).map_err(unconfirmed)?;
        Ok((machine, held))
    }

    /// Restores these settings, and says how it went. Goes on after an interruption.
    pub(super) async fn put_back(
        &self,
        guard: &mut MachineGuard,
        trial: Option<Record<Trial>>,
    ) -> PutBack {
        guard.detach(UNDO_TIME);
        if let Err(cause) = self.restore(guard).await {
            return PutBack::Failed(cause);
        }
        // If the record cannot be removed, the next run finds nothing left to undo.
        let _ = Trial::end(trial).await;
        if self.power_type.is_empty() { PutBack::Manual } else { PutBack::Done }
    }

    pub(super) async fn restore(&self, guard: &MachineGuard) -> Result<(), BmcError> {
        // MAAS lets only one machine have a power type that was cleared.
        if self.power_type.is_empty() {
            return Ok(guard.update(&Self::manual().add_to(Default::default())).await.map(drop)?);
        }
        if !UNSHARED.contains(&self.power_type.as_str())
            && Self::held(guard, &*guard.machine().await?).await?.is_left_by(self)
        {
            guard.update(&Self::manual().add_to(Default::default())).await?;
        }
        let mut params = self.add_to(Default::default());
        let machine = match guard.update(&params).await {
            // They were stored without MAAS's checks, and go back the same way.
            Err(error) if error.maas().is_some_and(|error| !error.problems().is_empty()) => {
                params.power_parameters_skip_check = Some(true);
                guard.update(&params).await?
            }
            updated => updated?,
        };
        Self::held(guard, &machine).await?.confirm(self)
    }

    /// Checks that these settings, as read back after a write, have all of `wanted`.
    pub fn confirm(&self, wanted: &Self) -> Result<(), BmcError> {
        let keys = self.lacks(wanted);
        if keys.is_empty() {
            return Ok(());
        }
        let shares_password = !UNSHARED.contains(&self.power_type.as_str())
            && keys.iter().copied().any(maas::PowerParameters::is_secret);
        Err(BmcError::NotStored {
            keys: keys.into_iter().map(str::to_owned).collect(),
            shares_password,
        })
    }
}

fn unconfirmed(cause: impl Into<BmcError>) -> ChangeError {
    ChangeError::new(Stage::Unconfirmed, cause)
}

fn unstored(error: Error) -> ChangeError {
    let is_unclear = error.maas().is_some_and(maas::Error::is_unclear);
    ChangeError::new(if is_unclear { Stage::Unconfirmed } else { Stage::Refused }, error)
}

/// A composed VM's BMC is its VM host's record, which MAAS deletes when the last VM leaves it.
pub(super) fn require_own_bmc(machine: &maas::Machine) -> Result<(), BmcError> {
    let Some(host) = &machine.pod else { return Ok(()) };
    Err(BmcError::OfVmHost { machine: label(machine), host: host.name.clone() })
}
