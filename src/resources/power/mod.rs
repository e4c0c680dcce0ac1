//! Declares `maas_power`.

mod listing;
mod observed;
mod plan;
mod settings;
mod state;
mod validate;

use std::collections::BTreeMap;

use self::observed::ObservedPower;

use crate::prelude::*;
use crate::shared::machines::bmc::{self, Bmc, POWER_TYPES};

use crate::shared::machines::{guard, label, named};
use fleet::bmc::Occasion;
use fleet::commissioning;
use fleet::power::STOP_MODES;

/// How MAAS reaches a machine's BMC, and whether the machine is on.
///
/// New settings are tried through MAAS, once. If that fails, the earlier settings are put back and
/// the apply fails with MAAS's cause, unless `fallback_to_manual` applies.
///
/// Machines on one BMC, such as a PDU or a hypervisor, share its password. A new address or user
/// moves only this machine. Settings that lead to another record's machine are refused.
///
/// Set power here or in `maas_machine`, not in both. Destroy changes nothing in MAAS.
#[derive(Resource)]
#[tf(name = "power", subcategory = "Machines", reads = ObservedPower, waits, resumable)]
pub struct Power {
    /// The machine's system id.
    #[tf(identity, from = Id(&it.machine.system_id))]
    id: Computed<Id<SystemId>>,
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(replace, key, pins, from = to::Machine::of(&it.machine))]
    machine: Ref<to::Machine>,
    /// MAAS's driver for the BMC.
    #[tf(update, one_of = POWER_TYPES)]
    power_type: String,
    /// Where the BMC is: the driver's `power_address`. It must not hold a password.
    #[tf(update, follows(power_type, parameters))]
    address: Option<String>,
    /// The account on the BMC: the driver's `power_user`, or for `nova` its `os_username`.
    #[tf(update, follows(power_type, parameters))]
    username: Option<String>,
    /// The account's password. It is stored in the state, unlike `password_wo`.
    #[tf(update, conflicts(password_wo))]
    password: Option<Secret>,
    /// The account's password, kept out of the plan and the state. If MAAS holds another, the plan
    /// has an update.
    #[tf(write_only)]
    password_wo: Option<Secret>,
    /// Change it to force an update, such as a new try of a BMC after a fallback.
    #[tf(update, unread)]
    password_wo_version: Option<i64>,
    /// Further parameters of the driver, such as `cipher_suite_id` or `node_id`. Only the keys
    /// given are managed. Separate `workaround_flags` with commas. They are stored in the state.
    #[tf(update, sensitive)]
    parameters: Option<BTreeMap<String, String>>,
    /// Further parameters, kept out of the plan and the state: for `k_g`, a token or a webhook's
    /// URLs. If MAAS holds other values, the plan has an update. With `power_address` or `power_user`
    /// here, `address` or `username` is null.
    #[tf(write_only, unmarked)]
    parameters_wo: Option<BTreeMap<String, Secret>>,
    /// Keeps the machine on or off. The apply fails if it cannot. Only a Deployed machine is powered
    /// on, and MAAS then forgets its user data. None is powered off while MAAS is working on it, or
    /// if it could not be powered on again, as when it runs from memory. A machine that has since
    /// been released, or that MAAS is working on, shows no drift.
    #[tf(update, one_of = ["on", "off"], from = it.state.map(Choice))]
    state: Option<Choice<PowerState>>,
    /// How the machine is powered off: `hard` cuts the power, and `soft` asks the OS to shut down.
    /// MAAS can do `soft` only with `ipmi`.
    #[tf(local, default = "hard", one_of = STOP_MODES)]
    stop_mode: String,
    /// Commissions the machine if it is New or has failed commissioning, and waits until it is
    /// Ready. That power-cycles it. MAAS keeps these credentials.
    #[tf(update, unread, default = false)]
    commission: bool,
    /// If the BMC does not answer and the machine had none before, warns and sets manual power. The
    /// machine gets the tag `manual-power-fallback`. To try the BMC again, take that tag off or
    /// change a setting. There is no fallback for a refused login, while a rack controller is down,
    /// or if `state` or `commission` needs the BMC. MAAS reports a refused login as no answer if the
    /// BMC is Redfish or on no rack controller's subnet, and then there is one.
    #[tf(update, unread, default = false)]
    fallback_to_manual: bool,
    /// `on`, `off`, `error` or `unknown`, as MAAS last saw it. MAAS looks about every five minutes.
    #[tf(from = Choice(it.power_state))]
    power_state: Computed<Choice<PowerState>>,
    /// The power type that MAAS holds: `power_type`, or `manual` after a fallback.
    effective_power_type: Computed<String>,
}

impl Power {
    fn bmc(&self) -> Bmc {
        let parameters = self.parameters.iter().flatten().map(|(key, text)| (key, text.as_str()));
        let secrets = self.parameters_wo.iter().flatten().map(|(key, text)| (key, text.expose()));
        let parameters = parameters.chain(secrets).collect();
        let mut bmc = Bmc { power_type: self.power_type.clone(), parameters };
        let password = self.password.as_ref().or(self.password_wo.as_ref());
        bmc.set(bmc::ADDRESS, self.address.as_deref());
        bmc.set(bmc::user_key(&self.power_type), self.username.as_deref());
        bmc.set(bmc::password_key(&self.power_type), password.map(Secret::expose));
        bmc
    }

    fn is_write_only(&self, key: &str) -> bool {
        self.parameters_wo.as_ref().is_some_and(|all| all.contains_key(key))
    }

    /// The settings first, then commissioning, then the power state: each needs the one before.
    /// `switch` is `None` to leave the power state alone. Otherwise it says whether the last apply
    /// left the machine off.
    async fn apply(
        &self,
        cx: &Context,
        id: &SystemId,
        occasion: Occasion,
        switch: Option<bool>,
    ) -> Result<ObservedPower> {
        let mut guard = guard(cx, id).await?;
        if switch.is_some() && (occasion != Occasion::Unchanged || self.commission) {
            state::require_reachable(cx, self, &*guard.machine().await?).await.at(Self::STATE)?;
        }
        if occasion != Occasion::Unchanged {
            let held = Bmc::held(&guard, &*guard.machine().await?).await?;
            cx.bmcs().claim(id, &held, &self.bmc()).await.at(Self::ADDRESS)?;
        }
        observed::remember_write_only(cx, self);
        let mut observed =
            settings::apply(cx, &mut guard, self, occasion).await?.without_write_only(cx);
        drop(guard);
        if self.commission && commissioning::is_unfinished(&observed.machine) {
            observed = self.run_commissioning(cx, observed).await?;
        }
        if let Some((Choice(wanted), was_off)) = self.state.zip(switch) {
            let now = state::apply(cx, id, wanted, &self.stop_mode, was_off).await;
            observed.power_state = now.at(Self::STATE)?;
        }
        Ok(observed)
    }

    async fn run_commissioning(
        &self,
        cx: &Context,
        mut observed: ObservedPower,
    ) -> Result<ObservedPower> {
        if observed.effective_power_type != self.power_type {
            let detail = format!(
                "{} fell back to manual power, so MAAS cannot start it. To try its BMC again, \
                 change `password_wo_version` or another setting.",
                label(&observed.machine)
            );
            let error = Diagnostic::error("The machine cannot be commissioned", detail);
            return Err(error.at(Self::COMMISSION));
        }
        let params = api::CommissionParams { skip_bmc_config: Some(true), ..Default::default() };
        let outcome = async {
            let guard = guard(cx, &observed.machine.system_id).await?;
            Ok(cx.commissioning().complete(&guard, params, &|step| cx.progress(step)).await?)
        };
        let outcome: Result<_> = outcome.await;
        if outcome.is_err() {
            cx.set_pending("Commissioning has not finished.");
        }
        if outcome.as_ref().is_err_and(|error| error.is_passing || cx.is_cancelled()) {
            Self::checkpoint(cx, &observed);
        }
        observed.power_state = outcome.at(Self::COMMISSION)?.power_state;
        Ok(observed)
    }
}

impl Lifecycle<Maas> for Power {
    fn validate(config: &Draft<Self>) -> Result<()> {
        validate::validate(config)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::adjust_offline(plan);
    }

    async fn create(cx: &Context, want: &Self) -> Result<ObservedPower> {
        let machine = named(cx, &want.machine).await.at(Self::MACHINE)?;
        let occasion =
            if cx.settings().adopt_existing { Occasion::Takeover } else { Occasion::Create };
        want.apply(cx, &machine.system_id, occasion, Some(false)).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<ObservedPower>> {
        let Some(machine) = cx.machines().get(&prior.id.get()?).await? else { return Ok(None) };
        Ok(Some(ObservedPower::refreshed(cx, prior, machine).await?.without_write_only(cx)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<ObservedPower> {
        // What a refresh showed may be settings that a dead run had not tried, which are taken back.
        let occasion = if !change.is_resumed() && !plan::SETTINGS.iter().any(|key| change.has(*key))
        {
            Occasion::Unchanged
        } else if change.prior.power_type == bmc::MANUAL {
            // As after an import, the state has no settings that a fallback could stand for.
            Occasion::Takeover
        } else {
            Occasion::Change
        };
        let switch =
            change.has(Self::STATE).then(|| change.prior.state == Some(Choice(PowerState::Off)));
        change.want.apply(cx, &change.prior.id.get()?, occasion, switch).await
    }

    async fn delete(_cx: &Context, _prior: &Self) -> Result<()> {
        Ok(())
    }

    async fn import(cx: &Context, id: &str) -> Result<ObservedPower> {
        let machine = to::Machine::imported(cx, id).await?;
        let held = Bmc::cached(cx, &machine).await?;
        Ok(ObservedPower::bare(machine, &held))
    }
}
