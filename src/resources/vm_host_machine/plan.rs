//! Decides when a VM is replaced, which deletes its disks.

use fleet::vms::has_size;
use plugin::model::Key;

use super::blocks::StorageDisk;
use super::{VmHostMachine, compose};
use crate::prelude::*;
use crate::shared::machines::{label, naming};
use crate::shared::replacing::{may_follow_destroy, require_known};

const SIZES: [Key<VmHostMachine, i64>; 2] = [VmHostMachine::CORES, VmHostMachine::MEMORY];

/// Commissioning measures the VM anew.
pub fn recompute_if_unfinished(plan: &mut Plan<VmHostMachine>) {
    if plan.is_resumed() {
        SIZES.into_iter().for_each(|key| plan.recompute(key));
    }
}

pub async fn adjust(cx: &Context, plan: &mut Plan<VmHostMachine>) -> Result<()> {
    let Some(system_id) = plan.prior.as_ref().map(|prior| prior.id.get()).transpose()? else {
        let replaces = may_follow_destroy(cx, plan.is_successor()).await;
        return if replaces { require_composable(cx, plan).await } else { Ok(()) };
    };
    recompute_if_unfinished(plan);
    let Some(machine) = cx.machines().get(&system_id).await? else { return Ok(()) };
    if !plan.is_resumed() {
        follow_size(cx, plan, &machine);
    }
    spare_same_disks(cx, plan, &machine).await?;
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
    if plan.replaces() {
        return require_composable(cx, plan).await;
    }
    let (hostname, domain) = (VmHostMachine::HOSTNAME, VmHostMachine::DOMAIN);
    let hostname = plan.config.get(hostname).filter(|_| plan.has(hostname));
    let domain = plan.config.get(domain).filter(|_| plan.has(domain));
    naming::claim(cx, (&system_id, fleet::Namer::Record), hostname.as_deref(), domain).await
}

/// A replacement destroys first, so what its create would refuse must not get that far.
async fn require_composable(cx: &Context, plan: &Plan<VmHostMachine>) -> Result<()> {
    type Vm = VmHostMachine;
    let (zone, pool) = (plan.config.get(Vm::ZONE), plan.config.get(Vm::POOL));
    let domain = plan.config.get(Vm::DOMAIN).map(|it| it.key());
    require_known::<api::Zone>(cx, "zone", zone.as_deref()).await.at(Vm::ZONE)?;
    require_known::<api::Pool>(cx, "resource_pool", pool.as_deref()).await.at(Vm::POOL)?;
    require_known::<api::Domain>(cx, "dns_domain", domain.as_deref()).await.at(Vm::DOMAIN)?;
    if let Some(want) = plan.config.known_part()
        && let Some(host) = cx.lists().named::<api::VmHost>(&want.vm_host.key()).await?
    {
        compose::require_supported(&host, &want)?;
        require_room(&host, &want)?;
    }
    Ok(())
}

/// No VM can be larger than its host, whatever the over-commit ratios.
fn require_room(host: &api::VmHost, want: &VmHostMachine) -> Result<()> {
    let sizes = [(want.cores, host.total.cores), (want.memory, host.total.memory)];
    for (key, (wanted, total)) in SIZES.into_iter().zip(sizes) {
        if host.can_compose() && wanted.is_some_and(|wanted| wanted > total) {
            let detail = format!("VM host {} has {} = {total}.", host.name, key.name());
            return Err(Diagnostic::error("The VM is larger than its host", detail).at(key));
        }
    }
    Ok(())
}

/// A size that the VM has already replaces nothing. One that it has lost is only warned of.
fn follow_size(cx: &Context, plan: &mut Plan<VmHostMachine>, machine: &api::Machine) {
    let is_pinned = plan.prior.as_ref().is_some_and(|prior| !prior.pins().is_empty());
    let [cores, memory] = SIZES.map(|key| plan.config.get(key));
    let sizes = [
        (cores.filter(|_| !is_pinned), machine.cpu_count, has_size(machine, cores, None)),
        (memory, machine.memory, has_size(machine, None, memory)),
    ];
    for (key, (wanted, now, is_met)) in SIZES.into_iter().zip(sizes) {
        let Some(wanted) = wanted else { continue };
        if is_met {
            plan.spare(key);
        } else if !plan.has(key) {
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

/// Writing out a default, or leaving it out, makes no other disks.
async fn spare_same_disks(
    cx: &Context,
    plan: &mut Plan<VmHostMachine>,
    machine: &api::Machine,
) -> Result<()> {
    let key = VmHostMachine::STORAGE_DISKS;
    if let Some(wanted) = plan.config.get(key).filter(|_| plan.has(key) && !plan.is_recorded(key))
        && let Some((prior, id)) = plan.prior.as_ref().zip(machine.vm_host())
        && let Some(host) = cx.maas().vm_hosts().find(id).await?
        && StorageDisk::made(&wanted, &host) == StorageDisk::made(&prior.storage_disks, &host)
    {
        plan.spare(key);
    }
    Ok(())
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
