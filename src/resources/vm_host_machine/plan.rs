//! Decides when a VM is replaced, which deletes its disks.

use plugin::model::Key;

use super::{VmHostMachine, compose};
use crate::prelude::*;
use crate::shared::machines::label;

/// In private state: the cores and the memory that the resource began with.
const SIZE: &str = "size";
const SIZES: [Key<VmHostMachine, i64>; 2] = [VmHostMachine::CORES, VmHostMachine::MEMORY];

pub fn remember_size(cx: &Context, vm: &VmHostMachine) {
    if cx.recall::<[Option<i64>; 2]>(SIZE).is_none() {
        cx.remember(SIZE, [vm.cores, vm.memory]);
    }
}

/// Commissioning measures the VM anew.
pub fn recompute_if_unfinished(plan: &mut Plan<VmHostMachine>) {
    if plan.is_resumed() {
        SIZES.into_iter().for_each(|key| plan.recompute(key));
    }
}

pub async fn adjust(cx: &Context, plan: &mut Plan<VmHostMachine>) -> Result<()> {
    let Some(system_id) = plan.prior.as_ref().map(|prior| prior.id.get()).transpose()? else {
        return Ok(());
    };
    recompute_if_unfinished(plan);
    if !plan.replaces() && !plan.is_recorded(VmHostMachine::STORAGE_DISKS) {
        return Ok(());
    }
    let Some(machine) = cx.machines().get(&system_id).await? else { return Ok(()) };
    keep_resized(cx, plan, &machine);
    let has_other_disks = has_other_disks(plan, &machine);
    if plan.is_importing() && (plan.replaces() || has_other_disks) {
        let host = machine.pod.as_ref().map_or("", |pod| pod.name.as_str());
        let detail = format!(
            "{} is on VM host {host}, with cores = {}, memory = {} and disks of {:?} GB. With other \
             values it would be replaced. Configure it as it is.",
            label(&machine),
            machine.cpu_count,
            machine.memory,
            disk_sizes(&machine),
        );
        return Err(Diagnostic::error("The imported VM is not as configured", detail));
    }
    if has_other_disks {
        plan.replace(VmHostMachine::STORAGE_DISKS);
    }
    // A replacement destroys first, so what its create would refuse must not get that far.
    if let Some(want) = plan.config.known_part().filter(|_| plan.replaces())
        && let Some(host) = cx.lists().named::<api::VmHost>(&want.vm_host.key()).await?
    {
        compose::require_supported(&host, &want)?;
    }
    Ok(())
}

/// Only a change of the configuration replaces a VM, and not one of what MAAS measures.
fn keep_resized(cx: &Context, plan: &mut Plan<VmHostMachine>, machine: &api::Machine) {
    let first: [Option<i64>; 2] = cx.recall(SIZE).unwrap_or_default();
    for ((key, first), now) in SIZES.into_iter().zip(first).zip([machine.cpu_count, machine.memory])
    {
        let unchanged =
            plan.config.get(key).filter(|wanted| plan.has(key) && Some(*wanted) == first);
        if let Some(wanted) = unchanged {
            plan.keep(key);
            plan.spare(key);
            let detail = format!(
                "{} has {} = {now}, and the configuration {wanted}. Configure {now}, or apply with \
                 `-replace` for a new VM.",
                label(machine),
                key.name(),
            );
            cx.warn(Diagnostic::warning("The VM was resized", detail).at(key));
        }
    }
}

/// In GB, the smallest first.
fn disk_sizes(machine: &api::Machine) -> Vec<i64> {
    let disks =
        machine.blockdevice_set.iter().filter(|it| it.r#type == api::BlockDeviceKind::Physical);
    let mut sizes = Vec::from_iter(disks.map(|it| (it.size + 500_000_000) / 1_000_000_000));
    sizes.sort_unstable();
    sizes
}

/// Holds the disks that are configured for an imported VM against those that it has.
fn has_other_disks(plan: &mut Plan<VmHostMachine>, machine: &api::Machine) -> bool {
    let key = VmHostMachine::STORAGE_DISKS;
    let Some(disks) = plan.config.get(key).filter(|_| plan.is_recorded(key)) else { return false };
    let mut wanted = Vec::from_iter(disks.iter().map(|it| it.size_gigabytes));
    wanted.sort_unstable();
    plan.account_for(key);
    wanted != disk_sizes(machine)
}
