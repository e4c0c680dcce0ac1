//! `vm-hosts/` and `vm-clusters/`

use strum::{Display, EnumString};

use super::prelude::*;
use super::{DomainId, MachineFilter, Pool, PoolId, PowerParameters, Zone, ZoneId};
use crate::Error;

database_ids! { VmHostId: "a VM host" }

const PATH: &str = "vm-hosts";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VmHostKind {
    Lxd,
    Virsh,
    /// A kind that another version of MAAS has.
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmHost {
    pub id: VmHostId,
    /// MAAS does not keep it unique.
    pub name: String,
    pub r#type: VmHostKind,
    pub host: VmHostMachine,
    pub zone: Zone,
    pub pool: Pool,
    pub tags: Vec<String>,
    pub cpu_over_commit_ratio: f64,
    pub memory_over_commit_ratio: f64,
    #[serde(deserialize_with = "nullable")]
    pub default_macvlan_mode: String,
    /// Empty until MAAS has reached it.
    #[serde(deserialize_with = "nullable")]
    pub capabilities: Vec<String>,
    pub total: VmHostSize,
    pub storage_pools: Vec<VmStoragePool>,
}

impl VmHost {
    pub fn was_reached(&self) -> bool {
        self.capabilities.iter().any(|it| it == "composable")
    }

    /// MAAS learns the size of an LXD host in the background, after it has reached it.
    pub fn can_compose(&self) -> bool {
        self.was_reached() && self.total.cores > 0 && self.total.memory > 0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmHostMachine {
    /// `None` if MAAS does not know the machine that it runs on.
    #[serde(deserialize_with = "nullable")]
    pub system_id: Option<SystemId>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmHostSize {
    #[serde(deserialize_with = "number")]
    pub cores: i64,
    /// In MiB.
    #[serde(deserialize_with = "number")]
    pub memory: i64,
    /// In bytes.
    #[serde(deserialize_with = "number")]
    pub local_storage: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmStoragePool {
    pub name: String,
    #[serde(rename = "default", default)]
    pub is_default: bool,
}

/// An LXD cluster. MAAS does not show which VM hosts are its members.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct VmCluster {
    pub project: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VmHostParams {
    pub name: Option<String>,
    /// A name, as `pool` is.
    pub zone: Option<String>,
    pub pool: Option<String>,
    pub tags: Option<Vec<String>>,
    pub cpu_over_commit_ratio: Option<f64>,
    pub memory_over_commit_ratio: Option<f64>,
    pub default_macvlan_mode: Option<String>,
    /// The address and the credentials. Keys left out keep their value.
    pub connection: PowerParameters,
}

impl VmHostParams {
    fn form(&self, kind: VmHostKind) -> Form {
        let mut form = Form::new()
            .put("type", kind)
            .set("name", &self.name)
            .set("zone", &self.zone)
            .set("pool", &self.pool)
            .joined("tags", &self.tags, ",")
            .set("cpu_over_commit_ratio", &self.cpu_over_commit_ratio)
            .set("memory_over_commit_ratio", &self.memory_over_commit_ratio)
            .set("default_macvlan_mode", &self.default_macvlan_mode);
        for key in self.connection.0.keys() {
            let value = self.connection.text(key).unwrap_or_default();
            form = form.put(key, value);
            if PowerParameters::is_secret(key) {
                form = form.hide(value);
            }
        }
        form
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ComposeParams {
    pub hostname: Option<String>,
    pub cores: Option<i64>,
    /// Cores of the host, by number. With any, `cores` is ignored.
    pub pinned_cores: Vec<i64>,
    /// In MiB.
    pub memory: Option<i64>,
    pub hugepages_backed: bool,
    pub domain: Option<DomainId>,
    pub zone: Option<ZoneId>,
    pub pool: Option<PoolId>,
    /// Such as `disk0:20(ssd),disk1:100`.
    pub storage: Option<String>,
    /// Such as `eth0:subnet_cidr=192.0.2.0/24;eth1:vlan=vid:20`.
    pub interfaces: Option<String>,
}

impl ComposeParams {
    fn form(&self) -> Form {
        Form::new()
            .set("hostname", &self.hostname)
            .set("cores", &self.cores)
            .each("pinned_cores", &self.pinned_cores)
            .set("memory", &self.memory)
            .set("hugepages_backed", &self.hugepages_backed.then_some(true))
            .set("domain", &self.domain)
            .set("zone", &self.zone)
            .set("pool", &self.pool)
            .set("storage", &self.storage)
            .set("interfaces", &self.interfaces)
    }
}

#[derive(Deserialize)]
struct Composed {
    system_id: SystemId,
}

impl Listable for VmHost {
    fn id_text(&self) -> String {
        self.id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec![PATH, "machines", "zones", "resourcepool"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.vm_hosts().list().await
    }
}

impl Named for VmHost {
    const NOUN: &'static str = "VM host";

    fn name(&self) -> String {
        self.name.clone()
    }
}

/// The address and the project of each VM host, as they were last read.
pub(crate) type Places = std::collections::HashMap<VmHostId, [Option<String>; 2]>;

fn item(id: VmHostId) -> Path {
    Path::new(PATH).join(id)
}

impl Endpoint<'_, VmHost> {
    pub async fn list(self) -> Result<Vec<VmHost>> {
        match self.client.read_list(Path::new(PATH).get()).await {
            // Versions after 3.8 have dropped VM hosts.
            Err(Error::Server { status: 410, .. }) => Ok(Vec::new()),
            listed => listed,
        }
    }

    /// The VM hosts that run on this machine.
    pub async fn on(self, system_id: &SystemId) -> Result<Vec<VmHost>> {
        let mut all = self.list().await?;
        all.retain(|it| it.host.system_id.as_ref() == Some(system_id));
        Ok(all)
    }

    pub async fn find(self, id: VmHostId) -> Result<Option<VmHost>> {
        self.client.read_optional(item(id).get()).await
    }

    /// Its address and credentials, which only an administrator may read. Empty if it is gone.
    pub async fn connection(self, id: VmHostId) -> Result<PowerParameters> {
        Ok(self.client.read_optional(item(id).get().op("parameters")).await?.unwrap_or_default())
    }

    /// The one of `hosts` that has the address and, for LXD, the project of `connection`.
    pub async fn at(
        self,
        hosts: &[VmHost],
        kind: VmHostKind,
        connection: &PowerParameters,
    ) -> Result<Option<VmHost>> {
        let place = |it: &PowerParameters| {
            let text = |key| it.text(key).map(str::trim).filter(|text| !text.is_empty());
            [text("power_address"), text("project").or(Some("default"))]
                .map(|it| it.map(str::to_owned))
        };
        for host in hosts.iter().filter(|it| it.r#type == kind) {
            // Each host's address costs a request, so one that did not fit is not read for each create.
            let known = self.places().get(&host.id).cloned();
            if known.is_some_and(|known| known != place(connection)) {
                continue;
            }
            let now = place(&self.connection(host.id).await?);
            self.places().insert(host.id, now.clone());
            if now == place(connection) {
                return Ok(Some(host.clone()));
            }
        }
        Ok(None)
    }

    fn places(&self) -> std::sync::MutexGuard<'_, Places> {
        crate::locked(&self.client.answers.vm_host_places)
    }

    /// Succeeds even if MAAS cannot reach the host. The caller first checks that none is
    /// [`at`](Self::at) the address, since after a lost reply that one counts as the new one.
    pub async fn create(self, kind: VmHostKind, params: &VmHostParams) -> Result<VmHost> {
        // MAAS refuses a second copy by its parameters, but would make it a certificate of its own.
        let is_unique = kind != VmHostKind::Lxd || params.connection.text("certificate").is_some();
        let resend = if is_unique { Resend::AfterWatching } else { Resend::Never };
        let request = Path::new(PATH).post(params.form(kind));
        let write = Write::creating(label("VM host", &params.name), request, resend);
        let effect = |client: Client| async move {
            let hosts = client.vm_hosts();
            hosts.at(&hosts.list().await?, kind, &params.connection).await
        };
        self.client.write(write, effect).await
    }

    /// Succeeds even if MAAS cannot reach the host.
    pub async fn update(self, host: &VmHost, params: &VmHostParams) -> Result<VmHost> {
        let updated =
            self.client.write_idempotent(item(host.id).put(params.form(host.r#type))).await;
        self.places().remove(&host.id);
        updated
    }

    /// Fails if MAAS cannot reach the host. MAAS commissions each VM there that it did not know.
    pub async fn refresh(self, id: VmHostId) -> Result<VmHost> {
        self.client.write_idempotent(item(id).post(Form::new()).op("refresh")).await
    }

    /// MAAS deletes the record of each of its VMs too, in any status. The VMs go on running.
    pub async fn delete(self, id: VmHostId) -> Result<()> {
        self.client.delete(item(id).delete()).await
    }

    pub async fn clusters(self) -> Result<Vec<VmCluster>> {
        self.client.read_list(Path::new("vm-clusters").get()).await
    }

    /// Makes a VM, and starts its commissioning. Only its hostname keeps a second copy of the request
    /// from making a second VM, so the caller first checks that no machine has that name.
    pub async fn compose(self, id: VmHostId, params: &ComposeParams) -> Result<SystemId> {
        let request = item(id).post(params.form()).op("compose");
        let resend = if params.hostname.is_some() { Resend::AfterWatching } else { Resend::Never };
        let write = Write::creating(label("VM", &params.hostname), request, resend);
        let effect = |client: Client| async move {
            let Some(hostname) = params.hostname.clone() else { return Ok(None) };
            let filter = MachineFilter { hostname: vec![hostname], ..MachineFilter::default() };
            let named = client.machines().list(&filter).await?;
            let made = named.into_iter().find(|it| it.vm_host() == Some(id));
            Ok(made.map(|it| Composed { system_id: it.system_id }))
        };
        Ok(self.client.write(write, effect).await?.system_id)
    }
}
