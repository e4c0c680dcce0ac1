//! Reads an instance's machine, and warns if it is no longer simply the instance's and running.

use fleet::allocations::{AllocatedMachine, Ownership};

use super::{Instance, network};
use crate::official_state;
use crate::prelude::*;
use crate::shared::machines::{label, originals};

/// In private state: [`AllocatedMachine::start_event`].
const START_EVENT: &str = "start_event";

/// The machine of `prior`. `None` if it is gone, or hidden because another user has it.
pub async fn read(cx: &Context, prior: &Instance, fresh: bool) -> Result<Option<AllocatedMachine>> {
    let (id, agent_name) = (prior.id.get()?, prior.agent_name.known().cloned());
    let names = (agent_name.as_deref(), prior.owner.known().map(String::as_str));
    let Some(now) = cx.allocations().look(&id, names, fresh).await? else { return Ok(None) };
    let mut allocated = AllocatedMachine::new(now.machine.clone(), agent_name);
    allocated.tags_to_add = prior.tags_to_add.as_ref().map(|tags| tags.to_vec());
    allocated.start_event = cx.recall(START_EVENT);
    allocated.originals = originals::read(cx, &id)?;
    allocated.originals.network_keys = network::recall_keys(cx);
    allocated.owner = official_state::assumed_owner(cx, &prior.status).await?;
    if let Some(status) = prior.status.known() {
        allocated.status = api::Status::from_name(status).unwrap_or_default();
        allocated.owner = prior.owner.known().cloned();
        allocated.deployment = prior.deployment_id.get().ok();
    }
    allocated.reassess(cx, now).await?;
    Ok(Some(allocated))
}

/// Remembers which deployment runs now, if nothing else would tell it from a later one.
pub async fn remember_deployment(
    cx: &Context,
    allocated: &mut AllocatedMachine,
) -> fleet::Result<()> {
    allocated.note_deployment(cx).await?;
    cx.remember(START_EVENT, allocated.start_event);
    Ok(())
}

/// What a refresh keeps. An instance whose machine an action has given up stays even if its machine has a new
/// user, since a create would take a second one. It must not show that user's addresses.
pub fn unless_taken(mut allocated: AllocatedMachine) -> Option<AllocatedMachine> {
    if allocated.ownership == Ownership::Taken {
        allocated.intervention?;
        let machine = std::sync::Arc::make_mut(&mut allocated.machine);
        (machine.ip_addresses, machine.interface_set, machine.boot_interface) = Default::default();
        machine.default_gateways = Default::default();
    }
    Some(allocated)
}

pub fn warn_unless_running(cx: &Context, allocated: &AllocatedMachine) {
    use api::Status::*;
    let (name, status) = (label(&allocated.machine), allocated.status);
    let owner = allocated.machine.owner.as_deref().unwrap_or("nobody");
    let (summary, detail) = match allocated.ownership {
        Ownership::Released | Ownership::Taken if allocated.intervention.is_some() => {
            let now = allocated.machine.status;
            let detail = format!(
                "An action has given up {name}, which is {now} now. The instance takes no other \
                 machine by itself. To deploy it again, apply with `-replace`. Otherwise remove it."
            );
            return cx.warn(Diagnostic::warning("The instance has no machine", detail));
        }
        Ownership::Ours if matches!(status, Deployed | Deploying | Allocated) => return,
        Ownership::Ours if status == FailedDeployment => {
            ("The deployment failed", "The instance is replaced.".to_owned())
        }
        Ownership::Ours => (
            "The machine is not running",
            "The instance stays as it is. To deploy it again, apply with `-replace`.".to_owned(),
        ),
        Ownership::Unproven => (
            "The machine may no longer be this instance's",
            format!(
                "It is owned by {owner}, and MAAS no longer shows that this instance deployed \
                     it. The instance stays, but destroying it will not release the machine. If \
                     the machine is yours, remove the instance from the state and import it once \
                     the machine is Deployed."
            ),
        ),
        Ownership::Released if allocated.is_leaving => {
            ("The release did not finish", "The next apply or destroy finishes it.".to_owned())
        }
        Ownership::Released => (
            "The machine was released",
            "The instance is replaced, and the machine gets its name, tags and links back."
                .to_owned(),
        ),
        Ownership::Taken => (
            "The machine was taken by somebody else",
            format!(
                "It was released, and is now held by {owner}. The instance forgets it without \
                     touching it, so it keeps any name, tags and links that the instance gave it."
            ),
        ),
    };
    let warning =
        Diagnostic::warning(summary, format!("The status of {name} is {status}. {detail}"));
    cx.warn(match allocated.ownership {
        Ownership::Ours | Ownership::Released => warning.unless_destroyed(),
        Ownership::Unproven | Ownership::Taken => warning,
    });
}
