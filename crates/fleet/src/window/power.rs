//! Detaching the BMC and putting it back, joined with the OS fields where both are due.

use std::sync::Arc;

use super::MANUAL;
use super::lease::WindowLease;
use super::marker::Before;
use super::table::Power;
use crate::error::label;
use crate::guard::Access;
use crate::{Error, Result, SavedPower};
use maas::{Machine, MachineParams};

const OS_FIELDS: [&str; 3] = ["osystem", "distro_series", "hwe_kernel"];

impl WindowLease {
    /// Sends one update, or more if MAAS refuses the OS fields. The power change goes through anyway.
    pub async fn update(
        &self,
        access: &Access,
        machine: &Arc<Machine>,
        os: Option<&Before>,
        power: Power,
    ) -> Result<Arc<Machine>> {
        let mut params = match power {
            Power::Keep => MachineParams::default(),
            Power::Detach => {
                self.save_power(access, machine).await?;
                MachineParams { power_type: Some(MANUAL.into()), ..MachineParams::default() }
            }
            Power::Restore => restoring(access, self.power().unwrap_or_default()),
        };
        let updated = match os {
            Some(was) => send_with_os(access, was, &params).await?,
            None => send(access, &params).await?,
        };
        if params.power_type.as_ref().is_some_and(|sent| *sent != updated.power_type) {
            let reason = format!("it still shows the power type {:?}", updated.power_type);
            return Err(maas::Error::BadReply { reason }.into());
        }
        if differing(access, &params).await?.is_empty() {
            return Ok(updated);
        }
        // The driver's form replaced a value that was stored without it.
        params.power_parameters_skip_check = Some(true);
        let updated = access.update(&params).await?;
        let keys = differing(access, &params).await?.join(", ");
        if !keys.is_empty() {
            let notice =
                format!("MAAS changed these power settings of {}: {keys}.", label(machine));
            access.slot.state().notices.push(notice);
        }
        Ok(updated)
    }

    async fn save_power(&self, access: &Access, machine: &Machine) -> Result<()> {
        // A machine without a power type stays on `manual`. MAAS stores a cleared type as a BMC of
        // its own, and lets only one machine have that.
        if machine.power_type.is_empty() {
            return Ok(());
        }
        let parameters =
            access.fleet.client.machines().power_parameters(&machine.system_id).await?;
        let power = SavedPower::new(&access.fleet.client, &machine.power_type, &parameters);
        self.amend(&access.fleet, |saved| saved.power = Some(power)).await
    }

    /// Fails if the BMC has had to go back without its secrets.
    pub async fn require_secrets(&self, access: &Access, machine: &Machine) -> Result<()> {
        let client = &access.fleet.client;
        let Some(saved) = self.power().filter(|it| it.lacks_secrets(client)) else { return Ok(()) };
        // It may never have been detached, or the dead run may have put it back itself.
        let held = client.machines().power_parameters(&machine.system_id).await?;
        if SavedPower::new(client, &saved.power_type, &held).has_secrets {
            return Ok(());
        }
        let advice = "it is closed, but its BMC is back without the password and other secrets, which \
                      only the API key of the killed run can read. Set them in MAAS, or apply again if \
                      this configuration sets them";
        Err(Error::WindowStuck { machine: label(machine), advice: advice.into() })
    }
}

fn restoring(access: &Access, saved: SavedPower) -> MachineParams {
    let (parameters, power_type) = (saved.parameters(&access.fleet.client), saved.power_type);
    let power_parameters = Some(parameters).filter(|parameters| !parameters.0.is_empty());
    MachineParams { power_type: Some(power_type), power_parameters, ..MachineParams::default() }
}

/// MAAS holds a kernel against its images only while it has none stored, and is given a release. So
/// an OS whose image or kernel has gone goes back in two steps, the release last.
async fn send_with_os(access: &Access, was: &Before, rest: &MachineParams) -> Result<Arc<Machine>> {
    let set = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
    let is_refused = |error: &Error| blames(error, |field| OS_FIELDS.contains(&field));
    let distro_series = set(&was.distro_series);
    let first = MachineParams {
        osystem: set(&was.osystem),
        hwe_kernel: set(&was.hwe_kernel),
        ..rest.clone()
    };
    match send(access, &MachineParams { distro_series: distro_series.clone(), ..first.clone() })
        .await
    {
        Err(error) if is_refused(&error) => tracing::info!("MAAS refused the whole OS: {error}"),
        sent => return sent,
    }
    let without_release = send(access, &first).await?;
    match access.update(&MachineParams { distro_series, ..MachineParams::default() }).await {
        Err(error) if is_refused(&error) => Ok(without_release),
        sent => sent,
    }
}

fn blames(error: &Error, is_it: impl Fn(&str) -> bool) -> bool {
    error.maas().is_some_and(|error| error.fields().into_iter().any(is_it))
}

/// Settings that were stored without MAAS's checks go back the same way.
async fn send(access: &Access, params: &MachineParams) -> Result<Arc<Machine>> {
    match access.update(params).await {
        Err(error) if blames(&error, |field| field.starts_with("power_parameters")) => {
            let unchecked = Some(true);
            access
                .update(&MachineParams { power_parameters_skip_check: unchecked, ..params.clone() })
                .await
        }
        updated => updated,
    }
}

/// The power parameters that were sent and read back as something else.
async fn differing(access: &Access, params: &MachineParams) -> Result<Vec<String>> {
    let Some(sent) = &params.power_parameters else { return Ok(Vec::new()) };
    let held = access.fleet.client.machines().power_parameters(&access.slot.system_id).await?;
    let differ =
        sent.0.iter().filter(|(key, value)| !value.is_null() && held.0.get(*key) != Some(value));
    Ok(differ.map(|(key, _)| key.clone()).collect())
}
