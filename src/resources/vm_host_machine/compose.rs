//! Composes a VM, and waits until it is Ready.

use std::sync::Arc;

use fleet::vms::ComposeError;
use fleet::{MachineGuard, Topic};
use plugin::{ToValue as _, import_block};

use super::blocks::{NetworkInterface, StorageDisk};
use super::{Vm, VmHostMachine};
use crate::prelude::*;
use crate::shared::machines::{self, label};
use crate::shared::references;

/// What the record of a create with these arguments is filed under.
pub fn topic(want: &VmHostMachine) -> Topic {
    Topic::of(want.to_value().to_string())
}

/// Refuses what the host would leave out without a word.
pub fn require_supported(host: &api::VmHost, want: &VmHostMachine) -> Result<()> {
    let for_lxd = [
        ("pinned_core_ids", want.pinned_core_ids.as_ref().is_some_and(|ids| !ids.is_empty())),
        ("pinned_cores", !want.pins().is_empty()),
        ("hugepages_backed", want.hugepages_backed),
    ];
    let unsupported =
        for_lxd.iter().find(|(_, is_set)| *is_set && host.r#type != api::VmHostKind::Lxd);
    if let Some((name, _)) = unsupported {
        let detail =
            format!("VM host {} is {}, and `{name}` is only for LXD.", host.name, host.r#type);
        return Err(Diagnostic::error("The VM host cannot do this", detail).at_first_of([*name]));
    }
    let pools = Vec::from_iter(host.storage_pools.iter().map(|it| it.name.as_str()));
    let mut wanted = (0..).zip(&want.storage_disks).filter_map(|(at, it)| Some((at, it.pool()?)));
    let Some((index, missing)) = wanted.find(|(_, name)| !pools.contains(name)) else {
        return Ok(());
    };
    let detail = format!("VM host {} has {pools:?}, and no {missing:?}.", host.name);
    let place = VmHostMachine::STORAGE_DISKS.index(index).field(StorageDisk::POOL);
    Err(Diagnostic::error("Unknown storage pool", detail).at(place))
}

async fn request(cx: &Context, want: &VmHostMachine) -> Result<api::ComposeParams> {
    let mut params = api::ComposeParams {
        hostname: want.hostname.as_ref().map(ToString::to_string),
        cores: want.cores,
        pinned_cores: want.pins(),
        memory: want.memory,
        hugepages_backed: want.hugepages_backed,
        storage: StorageDisk::constraint(&want.storage_disks),
        interfaces: NetworkInterface::constraint(&want.network_interfaces),
        ..Default::default()
    };
    if let Some(domain) = &want.domain {
        params.domain =
            Some(to::Domain::get(cx, &domain.key()).await.at(VmHostMachine::DOMAIN)?.id);
    }
    if let Some(zone) = &want.zone {
        params.zone =
            Some(references::get::<api::Zone>(cx, zone).await.at(VmHostMachine::ZONE)?.id);
    }
    if let Some(pool) = &want.pool {
        params.pool =
            Some(references::get::<api::Pool>(cx, pool).await.at(VmHostMachine::POOL)?.id);
    }
    Ok(params)
}

pub async fn create(cx: &Context, want: &VmHostMachine) -> Result<Vm> {
    let host = to::VmHost::get(cx, &want.vm_host.key()).await.at(VmHostMachine::VM_HOST)?;
    let host = cx.vms().wait_until_usable(host).await.at(VmHostMachine::VM_HOST)?;
    require_supported(&host, want)?;
    let params = request(cx, want).await?;
    let pending = cx.vms().compose(topic(want), host.id, params).await.map_err(explain)?;
    VmHostMachine::checkpoint(cx, &Vm::like(pending.machine.clone(), want));
    let ready = async {
        let guard = machines::guard(cx, &pending.machine.system_id).await?;
        commission(cx, &guard).await
    };
    let ready = ready.await;
    pending.hand_to_state(cx).await.inspect_err(|_| cx.drop_checkpoint())?;
    Ok(Vm::like(ready?, want))
}

/// Waits for the commissioning that MAAS has begun, and runs it again if that failed.
pub async fn commission(cx: &Context, guard: &MachineGuard) -> Result<Arc<api::Machine>> {
    let params = api::CommissionParams { skip_bmc_config: Some(true), ..Default::default() };
    Ok(cx.commissioning().complete(guard, params, &|step| cx.progress(step)).await?)
}

fn explain(error: ComposeError) -> Diagnostic {
    match error {
        ComposeError::Fleet(error) => {
            let fields = error.maas().map(api::Error::fields).unwrap_or_default();
            let blamed = if fields.contains(&"storage") {
                Some("storage_disks")
            } else if fields.contains(&"interfaces") {
                Some("network_interfaces")
            } else {
                matches!(error.maas(), Some(api::Error::VmHostFailed { .. })).then_some("vm_host")
            };
            Diagnostic::from(error).at_first_of(blamed)
        }
        ComposeError::NameTaken(machine) => {
            let detail = format!("Machine {} has it. Nothing was composed.", label(&machine));
            Diagnostic::error("The hostname is taken", detail).at(VmHostMachine::HOSTNAME)
        }
        ComposeError::Doubtful(vm) => {
            let detail = format!(
                "A killed run composed {} with these arguments, and ended just as it passed the VM \
                 to Terraform. Nothing was composed. If the VM is another resource's, plan that one \
                 first, with a refresh. If it is this one's, import it:\n\n{}",
                label(&vm),
                import_block("maas_vm_host_machine", &vm.system_id),
            );
            Diagnostic::error("A killed run's VM may be this resource's", detail)
        }
    }
}
