use fleet::vms::ConnectedHost;

use super::prelude::*;

/// Looks up a VM host. Its address, project and certificate are null unless the key is an
/// administrator's.
#[derive(Model)]
#[tf(name = "vm_host", subcategory = "Machines", reads = ConnectedHost)]
pub struct VmHost {
    /// The host's name. Its id will do too.
    #[tf(from = it.host.name)]
    name: String,
    /// Its id.
    #[tf(from = Id(it.host.id))]
    id: Computed<Id<api::VmHostId>>,
    /// `lxd` or `virsh`.
    #[tf(from = Choice(it.host.r#type))]
    r#type: Computed<String>,
    /// System id of the machine that it runs on, if MAAS knows that.
    #[tf(from = it.host.host.system_id.as_ref().map(Id))]
    system_id: Computed<Id<SystemId>>,
    /// Name of its zone.
    #[tf(from = it.host.zone.name)]
    zone: Computed<String>,
    /// Name of its resource pool.
    #[tf(from = it.host.pool.name)]
    pool: Computed<String>,
    /// Its tags.
    #[tf(from = it.host.tags)]
    tags: Computed<Set<String>>,
    /// How many cores it may give its VMs for each of its own.
    #[tf(from = it.host.cpu_over_commit_ratio)]
    cpu_over_commit_ratio: Computed<f64>,
    /// The same for memory.
    #[tf(from = it.host.memory_over_commit_ratio)]
    memory_over_commit_ratio: Computed<f64>,
    /// How a VM attaches to an interface of the host that is no bridge.
    #[tf(from = it.host.default_macvlan_mode)]
    default_macvlan_mode: Computed<String>,
    /// Where MAAS reaches it.
    #[tf(from = it.setting("power_address").map(api::PowerParameters::url_without_secrets))]
    power_address: Computed<String>,
    /// Null, since the user of a virsh host is in its `power_address`.
    #[tf(from = it.setting("power_user"))]
    power_user: Computed<String>,
    /// Always null, since a data source would put the password in the state.
    #[tf(unread)]
    power_pass: Computed<Secret>,
    /// The LXD project that MAAS manages.
    #[tf(from = it.setting("project"))]
    project: Computed<String>,
    /// The certificate by which LXD knows MAAS.
    #[tf(from = it.setting("certificate"))]
    certificate: Computed<String>,
    /// Always null, since a data source would put the certificate's key in the state.
    #[tf(unread)]
    key: Computed<Secret>,
    /// Its CPU cores.
    #[tf(from = it.host.total.cores)]
    resources_cores_total: Computed<i64>,
    /// Its memory in MiB.
    #[tf(from = it.host.total.memory)]
    resources_memory_total: Computed<i64>,
    /// The size of its storage pools in bytes.
    #[tf(from = it.host.total.local_storage)]
    resources_local_storage_total: Computed<i64>,
}

impl DataSource<Maas> for VmHost {
    async fn read(cx: &Context, config: &Self) -> Result<ConnectedHost> {
        let host = to::VmHost::get(cx, &config.name).await.at(Self::NAME)?;
        Ok(cx.vms().with_connection(host).await?)
    }
}
