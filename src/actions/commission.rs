use std::collections::BTreeMap;

use crate::prelude::*;
use crate::shared::machines::{self, label};
use fleet::commissioning;
use maas::Status;
use plugin::Action;
use plugin::model::{Span, Spelled};

/// Commissions a machine, and waits until it is Ready.
///
/// MAAS power-cycles the host, takes stock of its hardware and tests it. The machine must be New,
/// Ready or Failed commissioning, so one that is in use is never touched.
///
/// The action stops if its machine has changed since the plan, by name, owner or deployment.
/// Terraform passes nothing from an action's plan to its apply, so that is known only from the last
/// plan in the same directory on the same computer, and only if that plan knew `machine`. Otherwise
/// it takes the idle machine that `machine` names by then, so in a saved plan give the system id.
#[derive(Model)]
#[tf(name = "commission", subcategory = "Machines", waits)]
pub struct Commission {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// Keeps the BMC's credentials. If false, MAAS makes its own account on the BMC.
    #[tf(default = true)]
    skip_bmc_config: bool,
    /// Keeps the interfaces and their links. If false, MAAS resets them to what it finds.
    #[tf(default = false)]
    skip_networking: bool,
    /// Keeps the disks and their layout. If false, MAAS resets them to what it finds.
    #[tf(default = false)]
    skip_storage: bool,
    /// Leaves the host running afterwards, and lets the key's user log in.
    #[tf(default = false)]
    enable_ssh: bool,
    /// Names or tags of the scripts to run beside the built-in ones. If unset, all custom scripts.
    commissioning_scripts: Option<Vec<String>>,
    /// Names or tags of the tests to run. If unset, MAAS's default tests; `["none"]` runs none.
    testing_scripts: Option<Vec<String>>,
    /// Parameters for those scripts, each as `NAME` or `SCRIPT_NAME`.
    script_parameters: Option<BTreeMap<String, String>>,
    /// How long to wait, such as `45m`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Action<Maas> for Commission {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        let Some(machine) = machines::planned_machine(cx, config.get(Self::MACHINE)).await else {
            return Ok(());
        };
        warn_if_refused(cx, require_idle(&machine));
        let resets = [
            (Self::SKIP_NETWORKING, "bonds, VLAN interfaces and links"),
            (Self::SKIP_STORAGE, "storage layout"),
        ];
        for (key, what) in resets {
            if machine.status == Status::Ready && config.get(key) != Some(true) {
                let detail = format!(
                    "Commissioning resets the {what} of {}, unless `{}` is true.",
                    label(&machine),
                    key.name()
                );
                cx.warn(Diagnostic::warning(format!("Commissioning resets the {what}"), detail));
            }
        }
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        let machine = machines::named(cx, &config.machine).await.at(Self::MACHINE)?;
        let guard = machines::guard(cx, &machine.system_id).await?;
        let machine = guard.machine().await?;
        require_idle(&machine)?;
        let params = api::CommissionParams {
            skip_bmc_config: Some(config.skip_bmc_config),
            skip_networking: Some(config.skip_networking),
            skip_storage: Some(config.skip_storage),
            enable_ssh: Some(config.enable_ssh),
            commissioning_scripts: config.commissioning_scripts.clone(),
            testing_scripts: config.testing_scripts.clone(),
            script_parameters: config.script_parameters.clone(),
        };
        cx.commissioning().run(&guard, &machine, &params, &|step| cx.progress(step)).await?;
        Ok(())
    }
}

/// MAAS would also commission a Broken machine, which may hold data and would end up allocatable.
fn require_idle(machine: &api::Machine) -> Result<()> {
    let reason = match machine.status {
        status if status != Status::Ready && !commissioning::is_due(status) => {
            format!("is {status}. Only a New, Ready or Failed commissioning one is commissioned")
        }
        _ if machine.power_type.is_empty() => "has no power type. Give it a maas_power".to_owned(),
        _ => return Ok(()),
    };
    let detail = format!("Machine {} {reason}.", label(machine));
    Err(Diagnostic::error("The machine cannot be commissioned", detail).at(Commission::MACHINE))
}
