//! `maas_instance`: the one resource that can wipe a server.

mod access;
mod allocation;
mod constraints;
mod destroy;
mod erase;
mod failure;
mod held;
mod imported;
mod links;
mod listing;
mod network;
mod params;
mod plan;
mod prepare;
mod provision;
mod record;
mod reinstall;
mod renaming;
mod steps;
mod stop;
mod storage;
mod succession;
mod wiring;

use constraints::AllocateParams;
use params::{DeployParams, NetworkInterface, ReleaseParams};
use reinstall::ReinstallParams;

use crate::prelude::*;
use crate::shared::machines::{erase_switch, label};
use crate::shared::names::{HOSTNAME, is_hostname};
use crate::shared::network_layout::Network;
use crate::shared::storage_layout::StorageLayout;
use crate::shared::tags;
use fleet::allocations::{AllocatedMachine, Ownership};
use plugin::model::{Single, Spelled, Spelling};

/// A machine that is allocated and deployed. Destroy releases it, which powers it off and lets
/// anybody install over it.
///
/// A machine is released only while MAAS shows that this instance deployed it. One that was
/// released elsewhere is replaced. One that is Broken or in rescue mode is kept, with a warning.
/// One that somebody else has taken, even with the same key, is forgotten.
///
/// After an action such as `maas_mark_broken` or `maas_erase`, the instance stays and takes no other
/// machine until you replace it. A machine that the action marked broken stays so when it goes.
///
/// An import holds the configuration against the machine, and records only what MAAS cannot reveal,
/// such as user data. A difference that needs a reinstall is an error in the plan that imports, and
/// a replacement in any later one. An imported machine that is Allocated is deployed.
///
/// `hostname`, `domain`, `tags_to_add`, `network` and `network_interfaces` need an administrator's
/// key, and are put back before the release. For its network, the machine is powered off and marked
/// broken first, which takes its owner's key: with another, that is put back once it is Ready.
///
/// `commission` and `storage` need such a key too, and a machine that `allocate_params` names. They
/// take effect before the allocation, and never on a machine that is in use. With another key, the
/// plan fails if any of these would change the machine.
///
/// The successor of a replaced instance takes the same machine if that still fits, except with
/// `create_before_destroy`. A machine whose last deployment failed is taken only if no other fits.
///
/// A create that fails releases the machine again. One that runs out of time or loses MAAS keeps it,
/// tainted: `terraform untaint` makes the next apply go on waiting. After Ctrl-C or a kill, it does
/// that by itself.
#[derive(Resource)]
#[tf(name = "instance", subcategory = "Machines", reads = AllocatedMachine, waits, resumable)]
#[tf(parts(hostname, domain, tags_to_add, deploy_params, network, network_interfaces))]
pub struct Instance {
    /// The machine's system id.
    #[tf(identity, from = Id(&it.machine.system_id))]
    id: Computed<Id<SystemId>>,
    /// Name that the machine has while it is held. A later change reaches MAAS and its DNS, but not
    /// the running system. Do not also set it on `maas_machine`.
    #[tf(update, from = it.machine.hostname)]
    hostname: Option<Spelled<Hostname>>,
    /// Name or id of the DNS domain that the machine is in while it is held.
    #[tf(update, from = to::Domain::of(&it.machine.domain))]
    domain: Option<Ref<to::Domain>>,
    /// Tags that the machine has while it is held, besides its own. A missing tag is created.
    #[tf(update, from = it.added_tags())]
    tags_to_add: Option<Set<String>>,
    /// Which machine to take. A change replaces the instance only if its machine does not satisfy
    /// the new constraints, or if they are not known at plan time and it has no `reinstall` block. A
    /// new `hostname` replaces it only if that is another machine's.
    #[tf(update, block, unrevealed)]
    allocate_params: Single<AllocateParams>,
    /// How to install it.
    #[tf(replace, block, unrevealed)]
    deploy_params: Single<DeployParams>,
    /// Links to set before it is installed. Do not also manage the links of these interfaces with
    /// `maas_interface_link`.
    #[tf(replace, block, unrevealed)]
    network_interfaces: Set<NetworkInterface>,
    /// The machine's whole network: the `ethernets`, `bonds`, `vlans` and `bridges` of a
    /// `maas_machine_network`, in place of that resource and of `network_interfaces`. It is built on
    /// whichever machine is allocated, before the deployment.
    ///
    /// A later change, or drift, never reinstalls. It is written to MAAS's records in an edit window,
    /// which needs `edit_deployed_machines`, and does not reach the running system. To reinstall with
    /// it, change the `trigger` of `reinstall` too, or apply with `-replace`. The plan of a replacement refuses a network that does not fit MAAS's
    /// subnets and VLANs as that plan leaves them. If it names its machine,
    /// it also refuses a `match` that no NIC fits, and an address that is taken.
    #[tf(update, dynamic, from = network::observed(it))]
    network: Option<Network>,
    /// The machine's whole storage: the `disks`, `raids`, `volume_groups` and `bcaches` of a
    /// `maas_machine_storage`, in place of that resource. A change replaces the instance only if the
    /// machine does not have the new layout, or if that is not known at plan time. The layout stays
    /// after the release.
    #[tf(replace, dynamic, unrevealed)]
    storage: Option<StorageLayout>,
    /// Commissions the machine first if it is New or has failed commissioning, which power-cycles it.
    /// MAAS keeps the BMC's credentials. The time counts against `timeouts.create`.
    #[tf(local)]
    commission: Option<bool>,
    /// What becomes of the machine if MAAS fails its first deployment. `release`, which is the default,
    /// gives it back. `keep` leaves it as it failed, for you to look at, and the instance tainted.
    /// `mark_broken` powers it off and keeps everybody from it until an administrator marks it fixed.
    /// That erases nothing. If the deployment fails after the create has ended, the instance's destroy
    /// marks the machine broken, unless it is to erase the disks or run scripts.
    #[tf(local, one_of = ["release", "keep", "mark_broken"])]
    on_failure: Option<String>,

    /// Makes a change that needs a new installation an update: the same machine is released, allocated
    /// and deployed again, with its name and addresses. **Every disk is wiped,** even one that the
    /// layout leaves blank. Adding, changing or removing the block reinstalls nothing, apart from its
    /// `trigger`. `-replace`, a taint, and constraints that the machine fails still replace the instance.
    ///
    /// A reinstall that fails keeps the machine, and the next apply goes on with it. It counts against
    /// `timeouts.update`, and uses `release_params`. See [Reinstalling](../guides/reinstalling.md).
    #[tf(update, block, unread)]
    reinstall: Single<ReinstallParams>,
    /// How to release it. Apply a change before the destroy or replacement that is to use it.
    #[tf(local, block, on_destroy)]
    release_params: Single<ReleaseParams>,
    /// Its fully qualified name.
    #[tf(follows(hostname, domain), from = it.machine.fqdn)]
    fqdn: Computed<String>,
    /// Name of its zone.
    #[tf(from = it.machine.zone.name)]
    zone: Computed<String>,
    /// Name of its resource pool.
    #[tf(from = it.machine.pool.name)]
    pool: Computed<String>,
    /// Its architecture, such as `amd64/generic`.
    #[tf(from = it.machine.architecture)]
    architecture: Computed<String>,
    /// Number of CPU cores.
    #[tf(from = it.machine.cpu_count)]
    cpu_count: Computed<i64>,
    /// Memory in MiB.
    #[tf(from = it.machine.memory)]
    memory: Computed<i64>,
    /// All its tags.
    #[tf(follows(tags_to_add), from = it.tags())]
    tags: Computed<Set<String>>,
    /// All its addresses.
    #[tf(from = it.machine.ip_addresses)]
    ip_addresses: Computed<Set<String>>,
    /// Its primary address: IPv4 before IPv6, then that of the default gateway's link, then that of
    /// the boot interface. With `network`, the interfaces that it declares come first.
    #[tf(from = network::primary_address(it))]
    ip_address: Computed<String>,
    /// Its status, such as `Deployed`.
    #[tf(from = it.status.to_string())]
    status: Computed<String>,
    /// The MAAS user who deployed it.
    owner: Computed<String>,
    /// The unique name under which it was allocated. Null if it was imported.
    agent_name: Computed<String>,
    /// MAAS's id for the installation, which changes with every deployment.
    #[tf(from = it.deployment.map(NumericId))]
    deployment_id: Computed<NumericId<api::ResultSetId>>,
    /// What an instance from release 0.1.0 had to put back, before that moved to `ownership`. Null
    /// for a later one.
    #[tf(unread)]
    put_back: Computed<String>,
}

/// One DNS label.
pub struct Hostname;

impl Spelling for Hostname {
    fn canonical(text: &str) -> Result<String, String> {
        is_hostname(text).then(|| text.to_ascii_lowercase()).ok_or_else(|| {
            format!("{text:?} is not {HOSTNAME}. The rest of an FQDN goes in `domain`.")
        })
    }
}

impl Instance {
    /// The tags and addresses that it asks for on this machine, by their names in ledgers.
    fn things_on(&self, system_id: &SystemId) -> Vec<String> {
        let tags = self.tags_to_add.iter().flat_map(|tags| tags.iter());
        let addresses = self.network_interfaces.iter().filter_map(|it| it.ip_address.as_ref());
        let links = addresses.map(|address| things::static_link(system_id, address));
        tags.flat_map(|name| tags::things_of(name, system_id)).chain(links).collect()
    }
}

impl Lifecycle<Maas> for Instance {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let (deploy, nics) = (Self::DEPLOY_PARAMS, Self::NETWORK_INTERFACES);
        let allocate = Self::ALLOCATE_PARAMS;
        config.blocks(allocate).iter().try_for_each(AllocateParams::validate).at(allocate)?;
        config.blocks(deploy).iter().try_for_each(DeployParams::validate).at(deploy)?;
        config.blocks(nics).iter().try_for_each(NetworkInterface::validate).at(nics)?;
        reinstall::validate(config)?;
        network::validate(config)?;
        storage::validate(config)?;
        prepare::validate(config)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        erase_switch::plan_with_setting(cx);
        Box::pin(plan::adjust(cx, plan)).await?;
        renaming::plan_own_name(cx, plan).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        plan::recompute_if_unfinished(plan);
        network::adjust_offline(plan);
        renaming::plan_offline(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        erase_switch::plan_with_setting(cx);
        plan::warn_of_release(cx, &prior.id.get()?, prior.release_params.as_ref()).await;
        Ok(())
    }

    async fn create(cx: &Context, want: &Self) -> Result<AllocatedMachine> {
        erase_switch::note_setting(cx);
        let made = Box::pin(provision::create(cx, want)).await?;
        if let Some(agent_name) = &made.agent_name {
            cx.prefetch().note_allocation(&made.machine.system_id, agent_name);
        }
        Ok(made)
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<AllocatedMachine>> {
        if !record::secure(cx, prior).await? {
            return Ok(None);
        }
        let Some(mut allocated) = held::read(cx, prior, false).await? else {
            return reinstall::forget(cx, prior).await.map(|()| None);
        };
        if Box::pin(reinstall::refresh(cx, prior, &mut allocated)).await? {
            erase_switch::note_setting(cx);
            cx.remember(plan::NEEDS_REPLACING, false);
            return Ok(Some(allocated));
        }
        held::warn_unless_running(cx, &allocated);
        erase_switch::note_setting(cx);
        let is_ours = allocated.ownership == Ownership::Ours;
        if is_ours {
            cx.interfaces()
                .note_held(&allocated.machine.system_id, allocated.originals.network.clone());
        }
        let is_failed = allocated.status == api::Status::FailedDeployment && is_ours;
        let is_lost =
            allocated.ownership == Ownership::Released && allocated.intervention.is_none();
        cx.remember(plan::NEEDS_REPLACING, is_failed || is_lost);
        match allocated.status {
            api::Status::Allocated if is_ours => {
                cx.set_pending("The machine is allocated, but not deployed.");
            }
            api::Status::Deploying if is_ours => cx.set_pending("The machine is being deployed."),
            _ if is_ours => network::note_unfinished(cx, &allocated).await?,
            _ => {}
        }
        Ok(held::unless_taken(allocated))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<AllocatedMachine> {
        renaming::require_named(cx, change).await?;
        match cx.reinstalls().planned(&change.prior.id.get()?) {
            Some(planned) => Box::pin(reinstall::update(cx, change, planned)).await,
            None => {
                let allocated = Box::pin(provision::update(cx, change)).await?;
                reinstall::join_group(cx, &change.want, &allocated).await.map(|()| allocated)
            }
        }
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        if record::secure(cx, prior).await? {
            let departure = reinstall::depart(cx, prior)?;
            Box::pin(destroy::delete(cx, prior)).await?;
            reinstall::forget(cx, prior).await?;
            record::remove(cx, prior).await?;
            if let Some(departure) = departure.filter(|_| succession::has_successor(cx)) {
                departure.await_successor();
            }
        }
        Ok(())
    }

    fn needs(&self) -> Vec<String> {
        self.id.known().map(|id| self.things_on(&id.0)).unwrap_or_default()
    }

    async fn import(cx: &Context, id: &str) -> Result<AllocatedMachine> {
        let machine = to::Machine::imported(cx, id).await?;
        let (name, status) = (label(&machine), machine.status);
        let owner = machine.owner.as_deref().unwrap_or("nobody");
        let detail = match status {
            api::Status::Allocated if owner != cx.capabilities().username().await? => {
                format!("It would be deployed, but {name} is allocated to {owner}. Use their key.")
            }
            api::Status::Allocated
                if cx.allocations().is_being_deployed(&machine.system_id).await? =>
            {
                format!(
                    "Another run has allocated {name}. If it was killed, try again in a minute."
                )
            }
            api::Status::Allocated => return Ok(AllocatedMachine::new(machine, None)),
            api::Status::Deployed => {
                let mut allocated = AllocatedMachine::new(machine, None);
                held::remember_deployment(cx, &mut allocated).await?;
                return Ok(allocated);
            }
            _ => format!("The status of {name} is {status}. Import it once it is Deployed."),
        };
        Err(Diagnostic::error("The machine is not Deployed", detail))
    }
}
