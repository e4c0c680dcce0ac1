use std::sync::Arc;

use crate::prelude::*;
use crate::shared::machines::listing::Selection;
use crate::shared::machines::{guard, label, named, planned_machine};
use maas::Status;

/// Locks a Deployed machine, so that MAAS refuses to release, switch, change or delete it.
///
/// Refer to the `maas_instance`, and list the machine's other resources in `depends_on`. The lock
/// then comes last and goes first. While it exists, changes to those resources are refused.
#[derive(Resource)]
#[tf(name = "machine_lock", waits, subcategory = "Machines", reads = Arc<api::Machine>)]
pub struct Lock {
    /// The machine's system id.
    #[tf(identity, from = Id(&it.system_id))]
    id: Computed<Id<SystemId>>,
    /// The machine, by system id, hostname, FQDN or MAC address.
    #[tf(replace, key, pins, from = to::Machine::of(it))]
    machine: Ref<to::Machine>,
}

impl Lifecycle<Maas> for Lock {
    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan.follow_name(Self::MACHINE, Self::ID);
        // An instance that is planned before the lock is deployed before it.
        if plan.prior.is_none()
            && !cx.plans_new("instance")
            && let Some(machine) = planned_machine(cx, plan.config.get(Self::MACHINE)).await
        {
            warn_if_refused(cx, require_deployed(&machine));
        }
        Ok(())
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Self::Remote>>> {
        let machine = named(cx, &want.machine).await.at(Self::MACHINE)?;
        cx.set_proof(proof(&machine));
        Ok(machine.locked.then_some(Existing::Conflict(machine)))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Self::Remote> {
        let guard = guard(cx, &named(cx, &want.machine).await?.system_id).await?;
        require_deployed(&*guard.machine().await?)?;
        let machine = guard.writer().lock().await?;
        if !machine.locked {
            let detail = format!("MAAS accepted the request, but {} is unlocked.", label(&machine));
            return Err(Diagnostic::error("MAAS did not lock the machine", detail));
        }
        cx.set_proof(proof(&machine));
        Ok(Arc::new(machine))
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Self::Remote>> {
        let machine =
            cx.machines().get(&prior.id.get()?).await?.filter(|machine| is_ours(cx, machine));
        Ok(machine.inspect(|machine| cx.set_proof(proof(machine))))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Self::Remote> {
        named(cx, &change.want.machine).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let guard = guard(cx, &prior.id.get()?).await?;
        if guard.find().await?.is_some_and(|machine| is_ours(cx, &machine)) {
            guard.writer().unlock().await?;
        }
        Ok(())
    }

    async fn import(cx: &Context, id: &str) -> Result<Self::Remote> {
        let machine = to::Machine::imported(cx, id).await?;
        if machine.locked {
            return Ok(machine);
        }
        let detail = format!("Machine {} is not locked.", label(&machine));
        Err(Diagnostic::error("Nothing to import", detail))
    }
}

/// Names the deployment, since a lock on a later one is not this lock.
fn proof(machine: &api::Machine) -> Option<String> {
    let owner = machine.owner.as_ref()?;
    Some(match machine.current_installation_result_id {
        Some(installation) => format!("{owner}, installation {installation}"),
        None => format!("{owner}, no installation"),
    })
}

/// A state from 0.1.0 names only the owner.
fn is_ours(cx: &Context, machine: &api::Machine) -> bool {
    let held = cx.proof();
    machine.locked && (held.is_none() || held == proof(machine) || held == machine.owner)
}

fn require_deployed(machine: &api::Machine) -> Result<()> {
    if matches!(machine.status, Status::Deployed | Status::Deploying) {
        return Ok(());
    }
    let advice = format!(
        "Machine {} is {}, and MAAS locks only a Deployed one. If a maas_instance deploys it, set \
         `machine` to that resource's id.",
        label(machine),
        machine.status
    );
    Err(Diagnostic::error("The machine cannot be locked", advice).at(Lock::MACHINE))
}

impl Listed<Maas> for Lock {
    type Filter = Selection;

    async fn list(cx: &Context, selection: &Selection) -> Result<Vec<(String, Self::Remote)>> {
        let locked = selection.machines(cx).await?.into_iter().filter(|machine| machine.locked);
        Ok(locked.map(|machine| (machine.hostname.clone(), machine)).collect())
    }
}
