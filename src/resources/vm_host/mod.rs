//! `maas_vm_host`: a server on which MAAS composes VMs.

mod by_address;
mod connection;
mod deployment;
mod destroy;
mod install;
mod listing;
mod plan;
mod successor;
mod values;
mod view;

use deployment::DeployParams;
use plugin::model::Single;
use values::{HostTags, Ratio};
use view::View;

use crate::prelude::*;
use crate::shared::machines::{erase_switch, user_data};
use crate::shared::{references, replacing};

/// A server with LXD or libvirt, on which MAAS composes VMs. Give the `power_address` of one that
/// runs already, or a Ready `machine` for MAAS to install. It needs an administrator's key.
///
/// A create ends once MAAS can compose on the host. One that refuses MAAS fails the apply at once,
/// and one that does not answer after a minute. **MAAS commissions each VM that it finds there, which
/// power-cycles it**, so give LXD a `project` of its own.
///
/// Destroy is refused while the host has VMs, because MAAS would delete their records. So is a move
/// to another server or project. A member of an LXD cluster takes the other members with it, and
/// their VMs count too.
///
/// Destroy releases the machine that the resource installed. An imported or adopted host's machine
/// stays Deployed. An installation that fails releases the machine again. One that is interrupted
/// stays out of the state, and the next apply goes on with it.
#[derive(Resource)]
#[tf(name = "vm_host", subcategory = "Machines", reads = View, writes = api::VmHostParams)]
#[tf(waits, resumable)]
pub struct VmHost {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.host.id))]
    id: Computed<Id<api::VmHostId>>,
    /// The hypervisor.
    #[tf(replace, key, unsent, one_of = ["lxd", "virsh"], from = Choice(it.host.r#type))]
    r#type: Choice<api::VmHostKind>,
    /// Its name, which MAAS does not keep unique. Unset, the machine's hostname or a random name.
    #[tf(update, names = to::VmHost, from = it.host.name)]
    name: Option<Text>,
    /// System id, hostname, FQDN or MAC address of the Ready machine to install, which writes over
    /// its disks.
    #[tf(replace)]
    #[tf(conflicts(power_address, project, power_user, power_pass, power_pass_wo))]
    machine: Option<Ref<to::Machine>>,
    /// How to install the `machine`.
    #[tf(replace, block, unrevealed, requires(machine))]
    deploy_params: Single<DeployParams>,
    /// Where MAAS reaches it, such as `192.0.2.5:8443` or `qemu+ssh://ubuntu@192.0.2.5/system`.
    #[tf(update, key, unsent, from = it.connection.text(connection::ADDRESS))]
    power_address: Option<Text>,
    /// Not sent, since MAAS has no such setting. The user of a virsh host is in its `power_address`.
    #[tf(local)]
    power_user: Option<String>,
    /// Password of that user, for virsh. It is stored in the state.
    #[tf(update, unsent, sensitive, conflicts(power_pass_wo))]
    #[tf(from = it.connection.text(connection::POWER_PASS))]
    power_pass: Option<Text>,
    /// Like `power_pass`, but never stored. Each plan compares it with MAAS's.
    #[tf(write_only)]
    power_pass_wo: Option<Secret>,
    /// The LXD project that MAAS manages, and makes if it is missing. Unset, `default`.
    #[tf(update, key, unsent, from = it.connection.text(connection::PROJECT))]
    project: Option<Word>,
    /// The certificate by which LXD knows MAAS, in PEM. Unset, MAAS makes one.
    #[tf(update, unsent, sensitive, conflicts(machine, certificate_wo))]
    #[tf(from = it.connection.text(connection::CERTIFICATE))]
    certificate: Option<Text>,
    /// Like `certificate`, but never stored. Each plan compares it with MAAS's.
    #[tf(write_only, conflicts(machine))]
    certificate_wo: Option<Secret>,
    /// The certificate's private key, in PEM. It is stored in the state. One that MAAS made is not.
    #[tf(update, unsent, sensitive, conflicts(machine, key_wo))]
    #[tf(from = it.connection.text(connection::KEY))]
    key: Option<Text>,
    /// Like `key`, but never stored. Each plan compares it with MAAS's.
    #[tf(write_only, conflicts(machine))]
    key_wo: Option<Secret>,
    /// LXD's trust password, with which MAAS has the certificate trusted. It is sent with a new
    /// address or certificate, and MAAS then forgets it. It is stored in the state.
    #[tf(local, conflicts(machine, password_wo))]
    password: Option<Secret>,
    /// Like `password`, but never stored.
    #[tf(write_only, conflicts(machine))]
    password_wo: Option<Secret>,
    /// Name of its zone.
    #[tf(update, from = it.host.zone.name)]
    zone: Option<Title>,
    /// Name of its resource pool, which its VMs get unless they name another.
    #[tf(update, from = it.host.pool.name)]
    pool: Option<Title>,
    /// Its tags, which new VMs get too. MAAS adds `pod-console-logging`, which is no difference.
    #[tf(update, from = it.host.tags)]
    tags: Option<HostTags>,
    /// How many cores it may give its VMs for each of its own, from 0 to 10.
    #[tf(update, from = it.host.cpu_over_commit_ratio)]
    cpu_over_commit_ratio: Option<Ratio>,
    /// The same for memory.
    #[tf(update, from = it.host.memory_over_commit_ratio)]
    memory_over_commit_ratio: Option<Ratio>,
    /// How a VM attaches to an interface of the host that is no bridge.
    #[tf(update, clearable, one_of = ["bridge", "passthru", "private", "vepa"])]
    #[tf(from = it.host.default_macvlan_mode)]
    default_macvlan_mode: Option<String>,
    /// Lets a destroy drop MAAS's records of the VMs that nobody uses. They stay on the hypervisor.
    /// Apply it before the destroy. It does not count for a replacement.
    #[tf(local, on_destroy, conflicts(machine))]
    forget_vms: Option<bool>,

    /// Its CPU cores.
    #[tf(follows(power_address, pending), from = it.size().map(|size| size.cores))]
    resources_cores_total: Computed<i64>,
    /// Its memory in MiB.
    #[tf(follows(power_address, pending), from = it.size().map(|size| size.memory))]
    resources_memory_total: Computed<i64>,
    /// The size of its storage pools in bytes.
    #[tf(follows(power_address, pending), from = it.size().map(|size| size.local_storage))]
    resources_local_storage_total: Computed<i64>,
    /// System id of the machine that it runs on, if MAAS knows that.
    #[tf(follows(power_address, pending), from = it.system_id.as_ref().map(Id))]
    system_id: Computed<Id<SystemId>>,
    /// The MAAS user as whom the resource installed the machine. If it is null, a destroy releases
    /// nothing.
    #[tf(from = it.deployment.as_ref().map(|own| &own.owner))]
    deployed_by: Computed<String>,
    /// The unique name under which that machine was allocated.
    #[tf(from = it.deployment.as_ref().and_then(|own| own.agent_name.as_ref()))]
    agent_name: Computed<String>,
    /// MAAS's id for that installation.
    #[tf(from = it.deployment.as_ref().and_then(|own| own.id.map(NumericId)))]
    deployment_id: Computed<NumericId<api::ResultSetId>>,
}

impl Lifecycle<Maas> for VmHost {
    fn validate(config: &Draft<Self>) -> Result<()> {
        connection::validate(config)?;
        let request = config.known_part().map(|it| it.deploy_request()).unwrap_or_default();
        user_data::require_fits(&request).at(Self::DEPLOY_PARAMS)
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        Box::pin(plan::adjust(cx, plan)).await
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        connection::plan_offline(plan);
    }

    async fn plan_delete(cx: &Context, prior: &Self) -> Result<()> {
        destroy::warn(cx, prior).await
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<View>>> {
        let found = match &want.machine {
            Some(machine) => install::existing(cx, want, machine).await?,
            None if want.power_address.is_none() => None,
            None => {
                cx.wait_for_company().await;
                let all = cx.lists().fresh().all::<api::VmHost>().await?;
                cx.maas().vm_hosts().at(&all, want.r#type.0, &want.connection()).await?
            }
        };
        let Some(host) = found else { return Ok(None) };
        replacing::require_not_renewed(cx, &things::vm_host(host.id))?;
        Ok(Some(Existing::Conflict(View::as_wanted(cx, host, want).await?)))
    }

    async fn create(cx: &Context, want: &Self) -> Result<View> {
        // A misspelt name must not come to light only after the installation.
        if let Some(zone) = &want.zone {
            references::get::<api::Zone>(cx, zone).await.at(Self::ZONE)?;
        }
        if let Some(pool) = &want.pool {
            references::get::<api::Pool>(cx, pool).await.at(Self::POOL)?;
        }
        match &want.machine {
            Some(machine) => Box::pin(install::create(cx, want, machine)).await,
            None => Box::pin(by_address::create(cx, want)).await,
        }
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<View>> {
        erase_switch::note_setting(cx);
        // Each plan decides anew.
        replacing::renewal(&things::vm_host(prior.id.get()?)).discard();
        let id = prior.id.get()?;
        let is_it = |it: &api::VmHost| it.id == id;
        let Some(host) = cx.lists().refresh(is_it, cx.maas().vm_hosts().find(id)).await? else {
            return Box::pin(deployment::keep_if_held(cx, prior)).await.map(|()| None);
        };
        if let Some(system_id) = host.host.system_id.as_ref().filter(|_| prior.machine.is_some()) {
            cx.allocations().drop_record(system_id, prior.agent_name.known()).await?;
        }
        Ok(Some(View::as_stored(cx, host, prior).await?))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<View> {
        let (prior, want) = (&change.prior, &change.want);
        let host = still_there(cx.maas().vm_hosts().find(prior.id.get()?).await?)?;
        let held = cx.vms().with_connection(host).await?;
        connection::require_same_server(cx, &held, want).await?;
        let params = if change.is_resumed() { want.params() } else { change.params() };
        let params = api::VmHostParams { connection: want.connection(), ..params };
        let host = cx.vms().change(&held, params).await?;
        let host = cx.vms().wait_until_usable(host).await?;
        let view = View::as_wanted(cx, host, want).await?;
        Ok(View { deployment: prior.deployment(), ..view })
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        replacing::renewal(&things::vm_host(prior.id.get()?)).discard();
        Box::pin(destroy::delete(cx, prior)).await
    }

    async fn import(cx: &Context, id: &str) -> Result<View> {
        View::imported(cx, references::imported(cx, id).await?).await
    }
}
