//! A machine's power as its resource shows it: of secrets and parameters, only the configured ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Power, state};
use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc};
use crate::shared::machines::plan_closing;

/// In private state, since a refresh gets no configuration: whether `parameters_wo` gives the
/// address, and whether it gives the user.
const WRITE_ONLY: &str = "write_only";

pub fn remember_write_only(cx: &Context, want: &Power) {
    let given = [bmc::ADDRESS, bmc::user_key(&want.power_type)].map(|key| want.is_write_only(key));
    cx.remember(WRITE_ONLY, given.contains(&true).then_some(given));
}

pub struct ObservedPower {
    pub machine: Arc<api::Machine>,
    pub power_type: String,
    pub address: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub parameters: Option<BTreeMap<String, String>>,
    pub state: Option<PowerState>,
    pub power_state: PowerState,
    pub effective_power_type: String,
}

impl ObservedPower {
    /// The settings as an import shows them.
    pub fn bare(machine: Arc<api::Machine>, held: &Bmc) -> Self {
        let shown = |key| Some(held.shown(key)).filter(|text| !text.is_empty());
        Self {
            power_type: held.power_type.clone(),
            address: shown(bmc::ADDRESS),
            username: shown(bmc::user_key(&held.power_type)),
            password: None,
            parameters: None,
            state: None,
            power_state: machine.power_state,
            effective_power_type: held.power_type.clone(),
            machine,
        }
    }

    /// Without what was given as write-only.
    pub fn without_write_only(mut self, cx: &Context) -> Self {
        let [address, user]: [bool; 2] = cx.recall(WRITE_ONLY).unwrap_or_default();
        self.address.take_if(|_| address);
        self.username.take_if(|_| user);
        self
    }

    /// Assumes that everything which `ours` sets is in place.
    pub fn agreeing(ours: &Power, machine: Arc<api::Machine>, held: &Bmc) -> Self {
        let bare = Self::bare(machine, held);
        Self {
            power_type: ours.power_type.clone(),
            address: ours.address.clone().or(bare.address),
            username: ours.username.clone().or(bare.username),
            password: ours.password.as_ref().map(|password| password.expose().to_owned()),
            parameters: ours.parameters.clone(),
            state: ours.state.map(|state| state.0),
            ..bare
        }
    }

    pub async fn refreshed(
        cx: &Context,
        prior: &Power,
        machine: Arc<api::Machine>,
    ) -> Result<Self> {
        if plan_closing(cx, &machine) {
            let mut observed = Self::agreeing(prior, machine, &Bmc::default());
            observed.power_state = prior.power_state.get().unwrap_or(observed.power_state);
            observed.effective_power_type = prior.effective_power_type.get().unwrap_or_default();
            return Ok(observed);
        }
        if cx.bmcs().is_on_trial(&machine.system_id) {
            cx.set_pending(
                "Another run has given the machine BMC settings, and not yet tried them.",
            );
        }
        let held = Bmc::cached(cx, &machine).await?;
        if prior.fallback_to_manual && fleet::bmc::has_fallen_back(&machine) {
            return Ok(Self::agreeing(prior, machine, &held));
        }
        let now = |key: &str, stored: &str| bmc::text(&held.refreshed(key, &stored.into()));
        let entry = |(key, stored): (&String, &String)| (key.clone(), now(key, stored));
        let user_key = bmc::user_key(&prior.power_type);
        let password_key = bmc::password_key(&prior.power_type);
        let bare = Self::bare(machine.clone(), &held);
        Ok(Self {
            address: prior.address.as_ref().map(|it| now(bmc::ADDRESS, it)).or(bare.address),
            username: prior.username.as_ref().map(|it| now(user_key, it)).or(bare.username),
            password: prior.password.as_ref().map(|it| now(password_key, it.expose())),
            parameters: prior.parameters.as_ref().map(|it| it.iter().map(entry).collect()),
            state: prior.state.map(|Choice(wanted)| state::refreshed(&machine, wanted)),
            ..bare
        })
    }
}
