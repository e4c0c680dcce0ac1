//! `machines/`: reading, creating, updating and deleting.

use std::collections::HashSet;

use futures_util::future::try_join_all;

use super::machine_summaries::MachineList;
use super::matching::wire_mac;
use super::prelude::*;
use super::{
    BlockDevice, Domain, Interface, ListedMachine, Mention, Pool, PowerParameters, PowerState,
    VmHostId, Zone,
};
use crate::WriteKey;
use crate::transport::Kind;

database_ids! { ResultSetId: "the script results of one commissioning or installation" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Machine {
    pub system_id: SystemId,
    pub hostname: String,
    pub fqdn: String,
    pub description: String,
    pub domain: Domain,
    pub zone: Zone,
    pub pool: Pool,
    #[serde(deserialize_with = "nullable")]
    pub architecture: String,
    pub status: Status,
    pub status_name: String,
    #[serde(default, deserialize_with = "lenient")]
    pub status_message: String,
    /// Why it is Broken. `None` on MAAS 3.4, which does not show it.
    #[serde(default)]
    pub error_description: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub owner: Option<String>,
    pub locked: bool,
    /// Empty when there is none.
    #[serde(deserialize_with = "nullable")]
    pub power_type: String,
    /// What MAAS saw when it last asked the BMC.
    pub power_state: PowerState,
    pub osystem: String,
    pub distro_series: String,
    #[serde(deserialize_with = "nullable")]
    pub hwe_kernel: String,
    #[serde(deserialize_with = "nullable")]
    pub min_hwe_kernel: String,
    /// MAAS 3.4 also sets it for every machine without disks.
    pub ephemeral_deploy: bool,
    #[serde(default, deserialize_with = "nullable")]
    pub enable_hw_sync: Option<bool>,
    #[serde(default, deserialize_with = "nullable")]
    pub is_dpu: bool,
    /// The VM host that composed it.
    #[serde(deserialize_with = "object_or_null")]
    pub pod: Option<Pod>,
    #[serde(default, deserialize_with = "lenient")]
    pub cpu_count: i64,
    /// In MiB.
    #[serde(default, deserialize_with = "lenient")]
    pub memory: i64,
    pub tag_names: Vec<String>,
    pub ip_addresses: Vec<String>,
    pub default_gateways: DefaultGateways,
    #[serde(deserialize_with = "object_or_null")]
    pub boot_interface: Option<Interface>,
    pub interface_set: Vec<Interface>,
    #[serde(deserialize_with = "object_or_null")]
    pub boot_disk: Option<BlockDevice>,
    /// Physical and virtual devices.
    pub blockdevice_set: Vec<BlockDevice>,
    /// Only their ids; `Client::storage` gives the rest.
    pub raids: Vec<Mention<RaidId>>,
    pub volume_groups: Vec<Mention<VolumeGroupId>>,
    /// Such as `uefi` or `pxe`. Empty until the machine has booted from the network.
    #[serde(deserialize_with = "nullable")]
    pub bios_boot_method: String,
    #[serde(deserialize_with = "nullable")]
    pub current_commissioning_result_id: Option<ResultSetId>,
    /// How its commissioning scripts ended, by MAAS's number.
    #[serde(default, deserialize_with = "lenient")]
    pub commissioning_status: Option<i64>,
    #[serde(deserialize_with = "nullable")]
    pub current_installation_result_id: Option<ResultSetId>,
}

impl Machine {
    /// Whether it runs from memory. MAAS 3.4 says so of every machine without disks, even one that
    /// it never deployed.
    pub fn is_ephemeral(&self) -> bool {
        self.ephemeral_deploy
            && (!self.blockdevice_set.is_empty() || self.current_installation_result_id.is_some())
    }

    /// The VM host that it is a VM of.
    pub fn vm_host(&self) -> Option<VmHostId> {
        self.pod.as_ref()?.id
    }

    /// The ids of the links that were chosen as default gateways.
    pub fn gateway_links(&self) -> Vec<LinkId> {
        let DefaultGateways { ipv4, ipv6 } = &self.default_gateways;
        [ipv4.link_id, ipv6.link_id].into_iter().flatten().collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Pod {
    #[serde(default, deserialize_with = "lenient")]
    pub id: Option<VmHostId>,
    #[serde(default, deserialize_with = "lenient")]
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct DefaultGateways {
    pub ipv4: Gateway,
    pub ipv6: Gateway,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Gateway {
    #[serde(deserialize_with = "nullable")]
    pub gateway_ip: Option<String>,
    /// Set only if the link was chosen explicitly.
    #[serde(deserialize_with = "nullable")]
    pub link_id: Option<LinkId>,
}

/// Values of one field are ORed, except `tags`; fields are ANDed. An empty field does not filter,
/// so the default lists the whole fleet. An unknown tag, zone or pool is an error.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MachineFilter {
    pub id: Vec<SystemId>,
    /// Short names.
    pub hostname: Vec<String>,
    pub mac_address: Vec<String>,
    pub domain: Vec<String>,
    pub zone: Vec<String>,
    pub pool: Vec<String>,
    pub tags: Vec<String>,
    pub status: Vec<Status>,
    pub not_status: Vec<Status>,
    pub agent_name: Vec<String>,
    /// At most a hundred, since this filter cannot be split among requests.
    pub not_agent_name: Vec<String>,
    pub not_tags: Vec<String>,
    pub owner: Vec<String>,
    /// The names of the VM hosts that composed them.
    pub pod: Vec<String>,
    /// The types of those hosts.
    pub pod_type: Vec<String>,
    /// This and `storage` are constraints, as in an allocation.
    pub subnets: Vec<String>,
    pub vlans: Vec<String>,
    pub storage: Option<String>,
    /// A VLAN that one of its interfaces is on.
    pub vlan: Option<VlanId>,
    /// A subnet that one of its interfaces is linked to.
    pub subnet: Option<SubnetId>,
}

/// System ids in one request, each with an agent name if need be. A hostname or a MAC is longer,
/// and a URL must stay under 8 kB.
pub(super) const IDS_PER_REQUEST: usize = 100;
const NAMES_PER_REQUEST: usize = 50;

impl MachineFilter {
    pub(super) fn query(&self) -> Form {
        let names = |all: &[Status]| all.iter().map(|s| s.filter_name()).collect::<Vec<_>>();
        Form::new()
            .each("id", &self.id)
            .each("hostname", &self.hostname)
            .each("mac_address", &self.mac_address.iter().map(|m| wire_mac(m)).collect::<Vec<_>>())
            .each("domain", &self.domain)
            .each("zone", &self.zone)
            .each("pool", &self.pool)
            .each("tags", &self.tags)
            .each("status", &names(&self.status))
            .each("not_status", &names(&self.not_status))
            .each("agent_name", &self.agent_name)
            .each("not_agent_name", &self.not_agent_name)
            .each("not_tags", &self.not_tags)
            .each("owner", &self.owner)
            .each("pod", &self.pod)
            .each("pod_type", &self.pod_type)
            .each("subnets", &self.subnets)
            .each("vlans", &self.vlans)
            .set("storage", &self.storage)
            .set("vlans", &self.vlan.map(|id| format!("id:{id}")))
            .set("subnets", &self.subnet.map(|id| format!("id:{id}")))
    }

    /// Filters that each fit in a URL, and together match the same machines.
    fn batches(&self) -> Vec<Self> {
        let batches = split(vec![self.clone()], IDS_PER_REQUEST, |filter| &mut filter.id);
        let batches = split(batches, NAMES_PER_REQUEST, |filter| &mut filter.hostname);
        let batches = split(batches, IDS_PER_REQUEST, |filter| &mut filter.agent_name);
        split(batches, NAMES_PER_REQUEST, |filter| &mut filter.mac_address)
    }
}

/// Splits each filter into copies that have at most `size` of the values of `field`.
fn split<T: Clone>(
    filters: Vec<MachineFilter>,
    size: usize,
    field: fn(&mut MachineFilter) -> &mut Vec<T>,
) -> Vec<MachineFilter> {
    let mut batches = Vec::new();
    for mut filter in filters {
        let values = std::mem::take(field(&mut filter));
        for chunk in values.chunks(size).chain(values.is_empty().then_some(&[][..])) {
            *field(&mut filter) = chunk.to_vec();
            batches.push(filter.clone());
        }
    }
    batches
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MachineParams {
    pub hostname: Option<String>,
    pub description: Option<String>,
    /// A name or an id.
    pub domain: Option<String>,
    /// A name.
    pub zone: Option<String>,
    pub pool: Option<String>,
    /// `amd64` is sent as `amd64/generic`.
    pub architecture: Option<String>,
    pub min_hwe_kernel: Option<String>,
    /// Changing it drops the stored parameters that the new driver lacks.
    pub power_type: Option<String>,
    /// Keys left out keep their value.
    pub power_parameters: Option<PowerParameters>,
    /// Stores the power parameters without validation or defaults.
    pub power_parameters_skip_check: Option<bool>,
    pub osystem: Option<String>,
    pub distro_series: Option<String>,
    pub hwe_kernel: Option<String>,
    /// Only on create. The first is the boot NIC.
    pub mac_addresses: Option<Vec<String>>,
    /// Only on create: registers a running host.
    pub deployed: Option<bool>,
    /// Only on create.
    pub is_dpu: Option<bool>,
}

impl MachineParams {
    fn form(&self) -> Form {
        let architecture = self.architecture.as_ref().map(|name| {
            if name.is_empty() || name.contains('/') {
                name.clone()
            } else {
                format!("{name}/generic")
            }
        });
        let form = Form::new()
            .set("hostname", &self.hostname)
            .set("description", &self.description)
            .set("domain", &self.domain)
            .set("zone", &self.zone)
            .set("pool", &self.pool)
            .set("architecture", &architecture)
            .set("min_hwe_kernel", &self.min_hwe_kernel)
            .set("power_type", &self.power_type)
            .set("power_parameters_skip_check", &self.power_parameters_skip_check)
            .set("osystem", &self.osystem)
            .set("distro_series", &self.distro_series)
            .set("hwe_kernel", &self.hwe_kernel);
        self.power_parameters.iter().fold(form, |form, parameters| parameters.add_to(form))
    }

    /// Finds the machine by the keys that MAAS keeps unique; `None` if it was given neither.
    fn natural_key(&self) -> Option<MachineFilter> {
        let short_name = self.hostname.as_deref().and_then(|name| name.trim().split('.').next());
        let filter = MachineFilter {
            hostname: Vec::from_iter(short_name.filter(|name| !name.is_empty()).map(str::to_owned)),
            mac_address: self.mac_addresses.iter().flatten().take(1).cloned().collect(),
            ..MachineFilter::default()
        };
        (filter != MachineFilter::default()).then_some(filter)
    }
}

pub(super) fn machines() -> Path {
    Path::new("machines")
}

impl Endpoint<'_, Machine> {
    /// Long lists of ids, names or MACs are sent in batches. Absence from the result does not
    /// prove that a machine is gone: only [`Self::find`] does.
    ///
    /// It is an error if one of the machines cannot be read.
    pub async fn list(self, filter: &MachineFilter) -> Result<Vec<Machine>> {
        self.list_each(filter).await?.into_iter().map(|listed| listed.whole).collect()
    }

    /// Like [`list`](Self::list), but a machine that cannot be read does not fail the others.
    pub async fn list_each(self, filter: &MachineFilter) -> Result<Vec<ListedMachine>> {
        let read = |batch: MachineFilter| {
            self.client.read::<MachineList>(machines().get().query(batch.query()).kind(Kind::List))
        };
        let lists = try_join_all(filter.batches().into_iter().map(read)).await?;
        let mut seen = HashSet::new();
        Ok(lists
            .into_iter()
            .flat_map(|list| list.0)
            .filter(|found| seen.insert(found.summary.system_id.clone()))
            .collect())
    }

    pub async fn find(self, system_id: &SystemId) -> Result<Option<Machine>> {
        self.client.read_optional(machines().join(system_id).get()).await
    }

    /// Registers a machine. It is never commissioned here, although that is MAAS's default.
    ///
    /// After a lost reply, the machine with this hostname, first MAC and status counts as the new
    /// one. A list costs too much to read twice, so the caller first checks that there is none.
    pub async fn create(self, params: &MachineParams) -> Result<Machine> {
        let form = (params.form())
            .repeated("mac_addresses", &params.mac_addresses)
            .set("deployed", &params.deployed)
            .set("is_dpu", &params.is_dpu)
            .put("commission", false);
        let key = &params.natural_key();
        let name = params.hostname.clone().or_else(|| key.as_ref()?.mac_address.first().cloned());
        let resend = Resend::if_unique(key.is_some());
        let write = Write::creating(label("machine", &name), machines().post(form), resend);
        let status = if params.deployed == Some(true) { Status::Deployed } else { Status::New };
        // The reply that was lost may have refused a second create of one of these.
        let made = || crate::locked(&self.client.answers.made_machines);
        let effect = |client: Client| async move {
            let Some(key) = key else { return Ok(None) };
            let mut found = client.machines().list(key).await?.into_iter();
            Ok(found.find(|it| it.status == status && !made().contains(&it.system_id)))
        };
        let machine: Machine = self.client.write(write, effect).await?;
        made().insert(machine.system_id.clone());
        Ok(machine)
    }
}

/// The only way to write to a machine, its NICs or its disks.
#[derive(Clone, Debug)]
pub struct MachineWriter {
    pub(super) client: Client,
    pub(super) system_id: SystemId,
}

impl Client {
    /// A writer with this client's deadline, cancellation and priority.
    pub fn machine_writer(&self, _key: &WriteKey, system_id: &SystemId) -> MachineWriter {
        MachineWriter { client: self.clone(), system_id: system_id.to_owned() }
    }
}

impl MachineWriter {
    pub(super) fn path(&self) -> Path {
        machines().join(&self.system_id)
    }

    pub async fn update(&self, params: &MachineParams) -> Result<Machine> {
        self.client.write_idempotent(self.path().put(params.form())).await
    }

    /// MAAS deletes a machine in any status, and destroys a composed VM.
    pub async fn delete(&self) -> Result<()> {
        self.client.delete(self.path().delete()).await
    }
}
