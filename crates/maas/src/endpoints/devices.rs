//! `devices/`. A device's NICs are written like a machine's, through a `MachineWriter`.

use super::prelude::*;
use super::{Domain, Interface, MachineFilter, Zone};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Device {
    pub system_id: SystemId,
    pub hostname: String,
    pub fqdn: String,
    pub description: String,
    pub domain: Domain,
    pub zone: Zone,
    #[serde(deserialize_with = "nullable")]
    pub owner: Option<String>,
    pub ip_addresses: Vec<String>,
    pub interface_set: Vec<Interface>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceParams {
    pub hostname: Option<String>,
    pub description: Option<String>,
    pub domain: Option<String>,
    pub zone: Option<String>,
    /// MAAS reads them only on create.
    pub mac_addresses: Option<Vec<String>>,
}

impl DeviceParams {
    fn form(&self) -> Form {
        Form::new()
            .set("hostname", &self.hostname)
            .set("description", &self.description)
            .set("domain", &self.domain)
            .set("zone", &self.zone)
            .repeated("mac_addresses", &self.mac_addresses)
    }
}

fn devices() -> Path {
    Path::new("devices")
}

impl Listable for Device {
    fn id_text(&self) -> String {
        self.system_id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        vec!["devices", "nodes", "zones", "domains"]
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.devices().list(&MachineFilter::default()).await
    }
}

impl Endpoint<'_, Device> {
    /// Devices take the filters for ids, names, MACs, domains and zones.
    pub async fn list(self, filter: &MachineFilter) -> Result<Vec<Device>> {
        self.client.read_list(devices().get().query(filter.query())).await
    }

    pub async fn find(self, system_id: &SystemId) -> Result<Option<Device>> {
        self.client.read_optional(devices().join(system_id).get()).await
    }

    pub async fn create(self, params: &DeviceParams) -> Result<Device> {
        let mac_address = params.mac_addresses.clone().unwrap_or_default();
        let filter = &MachineFilter { mac_address, ..MachineFilter::default() };
        let request = devices().post(params.form());
        let write = Write::creating(label("device", &params.hostname), request, Resend::Safe);
        let candidates = |client: Client| async move { client.devices().list(filter).await };
        self.client.create(write, |device| device.system_id.clone(), candidates).await
    }

    pub async fn update(self, system_id: &SystemId, params: &DeviceParams) -> Result<Device> {
        self.client.write_idempotent(devices().join(system_id).put(params.form())).await
    }

    pub async fn delete(self, system_id: &SystemId) -> Result<()> {
        self.client.delete(devices().join(system_id).delete()).await
    }
}
