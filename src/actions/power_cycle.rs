use crate::prelude::*;
use crate::shared::machines::{self, bmc, label};
use fleet::power::{self, STOP_MODES};
use maas::Status;
use plugin::Action;
use plugin::model::{Span, Spelled};

/// Powers a Deployed machine off and on again, and waits for each.
///
/// One that is off already is only powered on. MAAS forgets the machine's user data. The action
/// refuses a machine that is locked, is a DPU, runs from memory, or whose power state is not known, and one
/// that MAAS would not power on again. With an administrator's key it cycles another user's host, of
/// which the plan warns.
///
/// The action stops if its machine has changed since the plan, by name, owner or deployment.
/// Terraform passes nothing from an action's plan to its apply, so that is known only from the last
/// plan in the same directory on the same computer, and only if that plan knew `machine`. Otherwise
/// it refuses another user's deployment, and cycles whichever of your own `machine` names by then.
#[derive(Model)]
#[tf(name = "power_cycle", subcategory = "Machines", waits)]
pub struct PowerCycle {
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(pins)]
    machine: Ref<to::Machine>,
    /// `hard` cuts the power, and `soft` asks the OS to shut down. MAAS can do `soft` only with
    /// `ipmi`.
    #[tf(default = "hard", one_of = STOP_MODES)]
    stop_mode: String,
    /// How long to wait, such as `5m`. If unset, 30 minutes.
    timeout: Option<Spelled<Span>>,
}

impl Action<Maas> for PowerCycle {
    async fn plan(cx: &Context, config: &Draft<Self>) -> Result<()> {
        if let Some(machine) = machines::planned_machine(cx, config.get(Self::MACHINE)).await {
            let stop_mode = config.get(Self::STOP_MODE).unwrap_or_default();
            warn_if_refused(cx, require_restartable(cx, &machine, &stop_mode).await);
            let me = cx.capabilities().username().await?;
            if let Some(owner) = machine.owner.as_deref().filter(|owner| *owner != me) {
                let detail = format!("{} is {owner}'s, and this cuts its power.", label(&machine));
                cx.warn(Diagnostic::warning("Another user's host will be power-cycled", detail));
            }
        }
        Ok(())
    }

    async fn invoke(cx: &Context, config: &Self) -> Result<()> {
        let machine = machines::named(cx, &config.machine).await.at(Self::MACHINE)?;
        let guard = machines::guard(cx, &machine.system_id).await?;
        let machine = guard.machine().await?;
        require_restartable(cx, &machine, &config.stop_mode).await?;
        let now = cx.bmcs().probe(&machine).await.at(Self::MACHINE)?;
        if !matches!(now, PowerState::On | PowerState::Off) {
            return Err(refusal(&machine, "its power state is not known"));
        }
        let on_step = |step| cx.progress(step);
        cx.power().cycle(&guard, &machine, now, &config.stop_mode, &on_step).await.map_err(
            |error| {
                Diagnostic::from(error)
                    .note(format!("{} may be off. Run the action again.", label(&machine)))
            },
        )
    }
}

/// Refuses whatever could be powered off but would not come back as it was.
async fn require_restartable(cx: &Context, machine: &api::Machine, stop_mode: &str) -> Result<()> {
    machines::require_unlocked(machine).at(PowerCycle::MACHINE)?;
    if machine.status != Status::Deployed {
        return Err(refusal(machine, &format!("it is {}, not Deployed", machine.status)));
    }
    if !bmc::is_real(&machine.power_type) {
        return Err(refusal(machine, "MAAS has no BMC for it"));
    }
    if machine.is_dpu {
        return Err(refusal(machine, "it is a DPU, which MAAS never powers off"));
    }
    if let Some(reason) = cx.power().start_obstacle(machine).await? {
        return Err(refusal(machine, &reason.to_string()));
    }
    power::require_stop_mode(&machine.power_type, stop_mode)
        .map_err(|error| {
            Diagnostic::from(error).note(format!("{} is left as it is.", label(machine)))
        })
        .at(PowerCycle::STOP_MODE)
}

fn refusal(machine: &api::Machine, reason: &str) -> Diagnostic {
    let detail = format!("{} is left as it is, because {reason}.", label(machine));
    Diagnostic::error("The machine cannot be power-cycled", detail).at(PowerCycle::MACHINE)
}
