//! The argument `storage`: writes it, and holds it against a machine.

use std::sync::Arc;

use fleet::storage::Detail;
use fleet::{Aspect, MachineGuard, Manager};

use super::Instance;
use crate::prelude::*;
use crate::shared::machines::label;
use crate::shared::managers;
use crate::shared::storage_layout::{self, Compared, Devices, Places, StorageLayout};

fn places() -> Places<Instance> {
    Instance::STORAGE.into()
}

pub fn validate(config: &Draft<Instance>) -> Result<()> {
    config.get(Instance::STORAGE).map_or(Ok(()), |layout| layout.validate(&places()))
}

/// Refuses a layout that no machine could boot from, which a replacement would find out too late.
pub fn plan_create(plan: &Plan<Instance>) -> Result<()> {
    plan.config.get(Instance::STORAGE).map_or(Ok(()), |layout| layout.check_boots(&places()))
}

/// Refuses a layout that the named machine's disks rule out, if a release may come before the create.
pub async fn plan_replacement(
    cx: &Context,
    plan: &Plan<Instance>,
    system_id: &SystemId,
) -> Result<()> {
    let Some(layout) = plan.config.get(Instance::STORAGE) else { return Ok(()) };
    // The apply reports a machine that cannot be had.
    let Ok(Some(machine)) = cx.machines().get(system_id).await else { return Ok(()) };
    // The create for a tainted instance looks like any other, but its machine has an owner.
    let may_replace = plan.is_successor() || machine.owner.is_some();
    if !may_replace || fleet::commissioning::is_unfinished(&machine) {
        return Ok(());
    }
    let observed = cx.storage().of(machine, Detail::Arrays).await?;
    storage_layout::preview(&observed, &layout, &Devices::new(), &places()).map(drop)
}

/// Refuses a plan in which another resource manages the machine's storage too.
pub fn claim(cx: &Context, plan: &Plan<Instance>, system_id: &SystemId) -> Result<()> {
    if !plan.config.is_set(Instance::STORAGE) || plan.config.is_unknown(Instance::STORAGE) {
        return Ok(());
    }
    managers::claim(cx, system_id, Aspect::Storage, Manager::Whole).at(Instance::STORAGE)
}

/// What the configuration asks for that the machine lacks. It is an error if the successor would get
/// the same machine, and its disks rule the layout out.
pub async fn difference(
    cx: &Context,
    plan: &Plan<Instance>,
    prior: &Instance,
    machine: &Arc<api::Machine>,
) -> Result<Option<String>> {
    let Some(layout) = plan.config.get(Instance::STORAGE) else {
        return Ok(Some("a storage layout that is not known until apply".to_owned()));
    };
    let observed = cx.storage().of(machine.clone(), Detail::Arrays).await?;
    let is_unchecked = prior.storage.is_none() && observed.hides_filesystems();
    // The next deployment writes the layout anyway, and a doubt is no reason to reinstall.
    let expected = prior.storage.as_ref().unwrap_or(&layout).clone();
    let known = Compared { layout: expected, devices: Devices::new() };
    let observed = storage_layout::assuming(&observed, Some(&known));
    let may_move = plan.has(Instance::ALLOCATE_PARAMS);
    match storage_layout::preview(&observed, &layout, &Devices::new(), &places()) {
        Ok(preview) if preview.steps.is_empty() => {
            if is_unchecked {
                let detail = format!(
                    "MAAS shows no filesystem of {} until it is Ready, so they are taken to be as \
                     configured. Its disks, partitions and arrays are.",
                    label(machine)
                );
                let warning = Diagnostic::warning("The filesystems were not checked", detail);
                cx.warn(warning.at(Instance::STORAGE));
            }
            Ok(None)
        }
        Err(refusal) if !may_move => Err(refusal),
        _ => Ok(Some("another storage layout than it has".to_owned())),
    }
}

pub async fn write(cx: &Context, guard: &mut MachineGuard, layout: &StorageLayout) -> Result<()> {
    let name = label(&*guard.machine().await?);
    cx.progress(format!("laying out the disks of {name}"));
    let outcome =
        storage_layout::apply(guard, None, layout, &Devices::new(), &places(), |_, _| Ok(())).await;
    outcome.map(drop).map_err(|error| error.note(format!("{name} was not deployed.")))
}

/// Whether the machine has the layout. It is an error if its disks rule that out.
pub async fn is_in_place(
    cx: &Context,
    layout: &StorageLayout,
    machine: &Arc<api::Machine>,
) -> Result<bool> {
    let observed = cx.storage().of(machine.clone(), Detail::Arrays).await?;
    Ok(storage_layout::preview(&observed, layout, &Devices::new(), &places())?.steps.is_empty())
}

/// Until the allocation, anybody could change the machine, or release it just in time to be taken.
pub async fn require_in_place(
    cx: &Context,
    want: &Instance,
    machine: &Arc<api::Machine>,
) -> Result<()> {
    let Some(layout) = &want.storage else { return Ok(()) };
    if is_in_place(cx, layout, machine).await? {
        return Ok(());
    }
    let detail = format!(
        "{} has another layout, and MAAS changes none once a machine is allocated. It was not \
         deployed. Apply again.",
        label(machine)
    );
    Err(Diagnostic::error("The storage is not as configured", detail))
}
