//! `maas_vm_host_machine`: a VM that MAAS composes.

mod blocks;
mod compose;
mod destroy;
mod listing;
mod plan;

use std::sync::Arc;

use blocks::{NetworkInterface, StorageDisk};
use fleet::vms::has_size;

use crate::prelude::*;
use crate::shared::machines::{self, label};

/// A VM that a VM host composes and MAAS commissions. It is then a Ready machine: give its `id` to a
/// `maas_instance` to install it. It needs an administrator's key.
///
/// Destroy deletes the VM and its disks. That is refused while somebody uses it, and while its host
/// does not answer, because MAAS would then forget the VM and leave it there.
///
/// MAAS cannot resize a VM, so a new size replaces it. One that was resized on the hypervisor stays,
/// with a warning until the configuration has that size. The state shows the size that was last applied.
#[derive(Resource)]
#[tf(name = "vm_host_machine", subcategory = "Machines", reads = Vm, waits, resumable)]
pub struct VmHostMachine {
    /// The machine's system id.
    #[tf(identity, from = Id(&it.machine.system_id))]
    id: Computed<Id<SystemId>>,
    /// Name or id of the VM host.
    #[tf(replace, from = it.host())]
    vm_host: Ref<to::VmHost>,
    /// Its name, which the hypervisor keeps after a change. Unset, `vm-` and eight random digits.
    #[tf(update, key, names = to::Machine, from = it.machine.hostname)]
    hostname: Option<DeviceName>,
    /// Name or id of its DNS domain.
    #[tf(update, from = to::Domain::of(&it.machine.domain))]
    domain: Option<Ref<to::Domain>>,
    /// Name of its zone. Unset, MAAS's default zone, and not the host's.
    #[tf(update, from = it.machine.zone.name)]
    zone: Option<Title>,
    /// Name of its resource pool. Unset, the host's.
    #[tf(update, from = it.machine.pool.name)]
    pool: Option<Title>,
    /// Number of CPU cores. Unset, 1. It does not count for a VM that is pinned.
    #[tf(replace, range = 1..=i64::MAX)]
    cores: Option<i64>,
    /// Memory in MiB. Unset, 2048.
    #[tf(replace, range = 1024..=i64::MAX)]
    memory: Option<i64>,
    /// The number of the one core of the host that it runs on. `0` pins nothing. Only for LXD.
    #[tf(replace, unrevealed, range = 0..=i64::MAX, conflicts(pinned_core_ids))]
    pinned_cores: Option<i64>,
    /// The numbers of the host's cores that it runs on, from 0. Only for LXD.
    #[tf(replace, unrevealed, range = 0..=i64::MAX)]
    pinned_core_ids: Option<Set<i64>>,
    /// Takes its memory from the host's huge pages. Only for LXD.
    #[tf(replace, unrevealed, default = false)]
    hugepages_backed: bool,
    /// Its disks, the boot disk first. Without any, it has one of 8 GB.
    #[tf(replace, block, unrevealed)]
    storage_disks: Vec<StorageDisk>,
    /// Its NICs, which need a host that runs on a machine that MAAS knows. MAAS must serve DHCP on
    /// one of their VLANs. Without any, it has one on a VLAN that it can boot from.
    #[tf(replace, block, unrevealed)]
    network_interfaces: Vec<NetworkInterface>,
}

pub struct Vm {
    machine: Arc<api::Machine>,
    cores: i64,
    memory: i64,
}

impl Vm {
    fn measured(machine: Arc<api::Machine>) -> Self {
        Self { cores: machine.cpu_count, memory: machine.memory, machine }
    }

    /// With the size of `model`, where MAAS measures that or was told to ignore it.
    fn like(machine: Arc<api::Machine>, model: &VmHostMachine) -> Self {
        let cores = model.cores.filter(|_| !model.pins().is_empty());
        let memory = model.memory.filter(|memory| has_size(&machine, None, Some(*memory)));
        let (cores, memory) =
            (cores.unwrap_or(machine.cpu_count), memory.unwrap_or(machine.memory));
        Self { machine, cores, memory }
    }

    /// With the size that `model` has, so that a plan can tell a new configuration from a resize.
    fn as_applied(machine: Arc<api::Machine>, model: &VmHostMachine) -> Self {
        // A state of canonical/maas has 0 for what is unset.
        let size = |own: Option<i64>, measured| own.filter(|it| *it > 0).unwrap_or(measured);
        let (cores, memory) =
            (size(model.cores, machine.cpu_count), size(model.memory, machine.memory));
        Self { machine, cores, memory }
    }

    fn host(&self) -> Option<Ref<to::VmHost>> {
        let pod = self.machine.pod.as_ref()?;
        Some(Ref::to(pod.id?, [&pod.name]))
    }
}

impl VmHostMachine {
    /// The host's cores that it is pinned to.
    fn pins(&self) -> Vec<i64> {
        let several = self.pinned_core_ids.iter().flat_map(|ids| ids.iter().copied());
        several.chain(self.pinned_cores.filter(|core| *core > 0)).collect()
    }
}

impl Lifecycle<Maas> for VmHostMachine {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let nics = Self::NETWORK_INTERFACES;
        config.blocks(nics).iter().try_for_each(NetworkInterface::validate).at(nics)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::recompute_if_unfinished(plan);
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<Vm>>> {
        let is_new = !cx.vms().was_begun(&compose::topic(want));
        let Some(hostname) = want.hostname.as_ref().filter(|_| is_new) else { return Ok(None) };
        let named = cx.lookup().machine_by_hostname(hostname).await?;
        Ok(named.filter(|it| it.pod.is_some()).map(|it| Existing::Conflict(Vm::like(it, want))))
    }

    async fn create(cx: &Context, want: &Self) -> Result<Vm> {
        Box::pin(compose::create(cx, want)).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<Vm>> {
        let Some(machine) = cx.machines().get(&prior.id.get()?).await? else { return Ok(None) };
        cx.vms().drop_record(&machine).await?;
        Ok(Some(Vm::as_applied(machine, prior)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<Vm> {
        let want = &change.want;
        let guard = machines::guard(cx, &change.prior.id.get()?).await?;
        let mut machine = still_there(guard.find().await?)?;
        let text = |value: Option<&str>, is_new: bool| value.filter(|_| is_new).map(str::to_owned);
        let domain = match want.domain.as_ref().filter(|_| change.has(Self::DOMAIN)) {
            Some(domain) => Some(to::Domain::get(cx, &domain.key()).await.at(Self::DOMAIN)?.id),
            None => None,
        };
        let params = api::MachineParams {
            hostname: text(want.hostname.as_deref(), change.has(Self::HOSTNAME)),
            domain: domain.map(|id| id.to_string()),
            zone: text(want.zone.as_deref(), change.has(Self::ZONE)),
            pool: text(want.pool.as_deref(), change.has(Self::POOL)),
            ..Default::default()
        };
        if params != api::MachineParams::default() {
            machines::require_unlocked(&machine)?;
            machine = guard.update(&params).await?;
        }
        if change.is_resumed() {
            return Ok(Vm::like(Box::pin(compose::commission(cx, &guard)).await?, want));
        }
        let Vm { cores, memory, .. } = Vm::as_applied(machine.clone(), &change.prior);
        let (cores, memory) = (want.cores.unwrap_or(cores), want.memory.unwrap_or(memory));
        Ok(Vm { machine, cores, memory })
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        Box::pin(destroy::delete(cx, &prior.id.get()?)).await
    }

    fn object(&self) -> Option<String> {
        self.id.known().map(|id| things::machine(&id.0))
    }

    async fn import(cx: &Context, id: &str) -> Result<Vm> {
        let machine = to::Machine::imported(cx, id).await?;
        if machine.pod.is_none() {
            let detail =
                format!("{} is on no VM host. Import it as a maas_machine.", label(&machine));
            return Err(Diagnostic::error("The machine is not a VM", detail));
        }
        Ok(Vm::measured(machine))
    }
}
