//! Declares `maas_machine`.

mod arguments;
mod existing;
mod identity;
mod listing;
mod nics;
mod observed;
mod plan;
mod secrets;
mod spellings;
mod swaps;
mod write;

use std::collections::BTreeMap;

use self::observed::Disk;
pub use self::observed::ObservedMachine;
use self::spellings::{Architecture, Hostname, JsonObject, TagName};
use crate::prelude::*;
use crate::shared::machines::bmc::POWER_TYPES;

use crate::shared::machines::{guard, label, plan_closing, require_unlocked};
use crate::shared::tags::untagged;
use fleet::commissioning;
use maas::Status;
use plugin::model::Spelled;

/// A machine in MAAS's inventory.
///
/// With a power type, creating it commissions it: MAAS power-cycles the host, and the create waits
/// until it is Ready. With `deployed = true` it registers a running host and does not touch it. No
/// update commissions or switches a machine, except to finish a create that was interrupted.
///
/// A New machine with the same MAC address, such as one that MAAS discovered, is taken over.
///
/// A machine is its NICs and its BMC. While one NIC or the BMC stays, the rest changes in place. New
/// NICs with a new BMC are another server, which replaces the record; so is either with a new
/// hostname, if the other is not configured. New NICs with nothing to show that the BMC stays are
/// refused, and so are the NICs, the BMC or the hostname of another record. After a new motherboard,
/// `replaced_mac_addresses` says that it is the same server.
///
/// A swapped NIC keeps the old one's links, bonds and VLAN interfaces, and its place as the boot
/// interface. On a running host that needs the provider's `edit_deployed_machines`.
///
/// Set power here or in `maas_power`, and the hostname here or in `maas_instance`, not in both.
///
/// Destroy deletes MAAS's record of the machine, and keeps the DNS records for its addresses. It
/// refuses a machine that is in use, unless `deployed` is true. MAAS destroys a VM that a VM host
/// composed along with its record, so such a VM is always refused while it is in use.
#[derive(Resource)]
#[tf(name = "machine", subcategory = "Machines", version = 1, reads = ObservedMachine, waits, resumable)]
#[tf(finds, parts(pxe_mac_address, mac_addresses, tags))]
pub struct Machine {
    /// The system id.
    #[tf(identity, pins, from = Id(&it.system_id))]
    id: Computed<Id<SystemId>>,
    /// Unique across all domains. An FQDN sets the domain too. If unset, MAAS makes one up.
    #[tf(update, key, pins, names = to::Machine)]
    hostname: Option<Spelled<Hostname>>,
    /// The DNS domain, by name or id.
    #[tf(update, from = to::Domain::of(&it.domain))]
    domain: Option<Ref<to::Domain>>,
    /// The name of the availability zone.
    #[tf(update, from = it.zone.name)]
    zone: Option<Text>,
    /// The name of the resource pool.
    #[tf(update, from = it.pool.name)]
    pool: Option<Text>,
    /// Free text.
    #[tf(update)]
    description: Option<Text>,
    /// MAAS must have an image for it. `amd64` means `amd64/generic`, which a new record gets if
    /// this is unset. Once MAAS has seen the hardware, the part before the slash is only checked.
    #[tf(update)]
    architecture: Option<Spelled<Architecture>>,
    /// The oldest kernel that Ubuntu may be deployed with, such as `hwe-22.04`.
    #[tf(update)]
    min_hwe_kernel: Option<Text>,
    /// Whether the machine is a data processing unit. Needs MAAS 3.7 or later.
    #[tf(replace)]
    is_dpu: Option<bool>,
    /// The MAC address of the NIC that boots from the network. A new machine needs one, unless its
    /// power type is `ipmi`. If the machine has no such NIC, the one that was configured here gets
    /// the new address. If that stays in `mac_addresses`, a NIC is added.
    #[tf(update, key, pins, names = to::Machine)]
    pxe_mac_address: Option<Mac>,
    /// The MAC addresses of further NICs. Others that the machine has are left alone. Taking an
    /// address out deletes its NIC only if this resource added it and nothing is configured on it.
    /// One new address in place of one old one is a swapped NIC.
    #[tf(update)]
    mac_addresses: Option<Set<Mac>>,
    /// All the server's NICs, where other resources manage them. They tell a repair from another
    /// server, in place of `mac_addresses`, and are never sent.
    #[tf(write_only)]
    known_mac_addresses: Option<Vec<Mac>>,
    /// The new MAC address for each old one, after a repair such as a new motherboard. The NIC that
    /// has the old address gets the new one. While the record has such a NIC, this also says that it
    /// is the same server, provided that it leads to the configured boot NIC. Afterwards an entry does
    /// nothing, and may stay.
    #[tf(write_only)]
    replaced_mac_addresses: Option<BTreeMap<String, Mac>>,
    /// The address of the server's BMC, where a `maas_power` manages it. It tells a repair from
    /// another server, and is never sent.
    #[tf(write_only)]
    known_bmc_address: Option<String>,
    /// Tags to put on the machine. A missing tag is created. The machine's other tags, and the
    /// tags' other machines, are left alone.
    #[tf(update)]
    tags: Option<Set<Spelled<TagName>>>,
    /// How MAAS switches the machine.
    #[tf(update, one_of = POWER_TYPES)]
    power_type: Option<String>,
    /// The power driver's parameters as a JSON object, such as
    /// `jsonencode({ power_address = "192.0.2.10" })`. Only the keys given are managed. They
    /// are stored in the state. Machines on one BMC, such as a hypervisor, share its password.
    #[tf(update, sensitive, requires(power_type))]
    power_parameters: Option<Spelled<JsonObject>>,
    /// Further parameters in the same form, kept out of the plan and the state: for `k_g`, a token
    /// or a webhook's URLs. A change is planned like one of `power_password_wo`.
    #[tf(write_only, sensitive, unmarked, requires(power_type))]
    power_parameters_wo: Option<Spelled<JsonObject>>,
    /// The BMC's password, kept out of the plan and the state. If MAAS holds another, the plan has
    /// an update, in which `pending` is unknown. An account that commissioning made is left alone.
    #[tf(write_only, requires(power_type))]
    power_password_wo: Option<Secret>,
    /// Change it to send the configured power settings in place of an account that commissioning
    /// made.
    #[tf(update, unread)]
    power_password_wo_version: Option<i64>,
    /// At create, registers a host that is already running: the machine is Deployed at once, with
    /// no commissioning and no power action. It also lets destroy delete the machine while in use.
    #[tf(local)]
    deployed: Option<bool>,
    /// Whether the create commissions the machine. True if it has a power type and is not
    /// `deployed`. A later change does nothing: use the `maas_commission` action.
    #[tf(update)]
    commission: Option<bool>,
    /// Keeps commissioning from making MAAS its own account on the BMC. Otherwise MAAS may use that
    /// account instead of the configured one, until a power setting changes.
    #[tf(local)]
    skip_bmc_config: Option<bool>,
    /// Names or tags of the scripts that commissioning runs beside the built-in ones. If unset, all
    /// custom scripts.
    #[tf(local)]
    commissioning_scripts: Option<Vec<String>>,
    /// Names or tags of the tests that follow commissioning. If unset, MAAS's default tests;
    /// `["none"]` runs none.
    #[tf(local)]
    testing_scripts: Option<Vec<String>>,
    /// Parameters for those scripts, each as `NAME` or `SCRIPT_NAME`.
    #[tf(local)]
    script_parameters: Option<BTreeMap<String, String>>,
    /// The hostname with its domain.
    fqdn: Computed<String>,
    /// Such as `New`, `Ready` or `Deployed`.
    status: Computed<String>,
    /// The addresses of all interfaces.
    ip_addresses: Computed<Set<String>>,
    /// The number of CPU cores. 0 before commissioning.
    cpu_count: Computed<i64>,
    /// RAM in MiB. 0 before commissioning.
    memory: Computed<i64>,
    /// The MAC addresses of all interfaces.
    #[tf(from = nics::addresses(it))]
    network_interfaces: Computed<Set<String>>,
    /// The disks, and the virtual devices made from them, oldest first.
    #[tf(from = it.disks())]
    block_devices: Computed<Vec<Disk>>,
}

/// In private state from when a create knows that it is to commission, until that has succeeded.
const COMMISSIONING_OWED: &str = "commissioning_owed";

impl Machine {
    fn commissions(&self) -> bool {
        self.commission.unwrap_or(self.power_type.is_some() && self.deployed != Some(true))
    }

    /// The boot NIC's address first.
    fn macs(&self) -> Vec<String> {
        let further = self.mac_addresses.iter().flat_map(|macs| macs.iter());
        let mut macs = Vec::new();
        for mac in self.pxe_mac_address.iter().chain(further).map(ToString::to_string) {
            if !macs.contains(&mac) {
                macs.push(mac);
            }
        }
        macs
    }

    fn short_name(&self) -> Option<&str> {
        self.hostname.as_deref()?.split('.').next()
    }

    /// Whether the machine is one that MAAS discovered, or that an attempt at this create left.
    fn may_claim(&self, machine: &api::Machine) -> bool {
        let is_named_so = self.short_name().is_none_or(|name| name == machine.hostname);
        machine.status == Status::New || (is_named_so && commissioning::is_unfinished(machine))
    }

    fn require_idle(&self, machine: &api::Machine) -> Result<()> {
        if fleet::vms::is_idle(machine) || (self.deployed == Some(true) && machine.pod.is_none()) {
            return Ok(());
        }
        let otherwise = match &machine.pod {
            Some(host) => format!("With its record, MAAS would destroy the VM on {}.", host.name),
            None => "To delete its record while it runs, apply `deployed = true`.".to_owned(),
        };
        let owner = machine.owner.as_ref().map(|owner| format!(", and {owner} has it"));
        let advice = format!(
            "Machine {} is {}{}. Release it first. To keep it in MAAS instead, apply \
             `keep_on_destroy = true`. {otherwise}",
            label(machine),
            machine.status,
            owner.unwrap_or_default(),
        );
        Err(Diagnostic::error("The machine is in use", advice))
    }
}

impl Lifecycle<Maas> for Machine {
    fn validate(config: &Draft<Self>) -> Result<()> {
        plan::validate(config)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        plan::adjust(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::adjust_offline(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        plan::delete(cx, prior).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<ObservedMachine>>> {
        let Some((machine, has_mac)) = existing::look_for(cx, want).await? else { return Ok(None) };
        if !cx.is_planning() {
            cx.interfaces().note_taken_over(&machine.system_id);
        }
        if !has_mac && cx.settings().adopt_existing {
            identity::check_namesake(cx, want, &machine).await?;
        }
        let is_open = plan_closing(cx, &machine);
        let found = ObservedMachine::bare(machine.clone(), is_open);
        if is_open || !has_mac || !want.may_claim(&machine) {
            return Ok(Some(Existing::Conflict(found)));
        }
        if want.deployed == Some(true) {
            let detail = format!(
                "MAAS already had {} as {}, and only a new record can be registered as Deployed. \
                 It is taken over as it is. To register it as running, replace this resource.",
                label(&machine),
                machine.status
            );
            cx.warn(Diagnostic::warning("The machine is not Deployed", detail).at(Self::DEPLOYED));
        }
        if want.commissions() {
            cx.remember(COMMISSIONING_OWED, true);
            cx.ask_for_update();
        }
        Ok(Some(Existing::Unclaimed(found)))
    }

    async fn create(cx: &Context, want: &Self) -> Result<ObservedMachine> {
        write::create(cx, want).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<ObservedMachine>> {
        cx.machines().note_refresh();
        let Some(machine) = cx.machines().get(&prior.id.get()?).await? else { return Ok(None) };
        swaps::remember_lost(cx, prior, &machine);
        ObservedMachine::refreshed(cx, prior, machine).await.map(Some)
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<ObservedMachine> {
        write::update(cx, change).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        let guard = guard(cx, &prior.id.get()?).await?;
        if let Some(machine) = guard.find().await? {
            require_unlocked(&machine)?;
            prior.require_idle(&machine)?;
            cx.dns().delete_node(&machine.interface_set, guard.writer().delete()).await?;
            for name in &machine.tag_names {
                untagged(cx, name, std::slice::from_ref(&machine.system_id)).await?;
            }
        }
        Ok(())
    }

    async fn leave(cx: &Context, prior: &Self) -> Result<()> {
        let id = prior.id.get()?;
        for name in prior.tag_names() {
            if cx.owns(&things::machine_tag(&name, &id)) {
                cx.tags().remove(&id, &name).await?;
                untagged(cx, &name, std::slice::from_ref(&id)).await?;
            }
        }
        Ok(())
    }

    fn needs(&self) -> Vec<String> {
        let id = self.id.get().unwrap_or_default();
        let tags = self
            .tag_names()
            .into_iter()
            .flat_map(|name| crate::shared::tags::things_of(&name, &id));
        self.macs().iter().map(things::nic).chain(tags).collect()
    }

    async fn import(cx: &Context, id: &str) -> Result<ObservedMachine> {
        let machine = to::Machine::imported(cx, id).await?;
        let is_open = cx.windows().is_left_open(&machine);
        Ok(ObservedMachine::bare(machine, is_open))
    }
}
