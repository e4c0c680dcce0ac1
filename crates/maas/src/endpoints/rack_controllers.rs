//! `rackcontrollers/`

use super::Interface;
use super::prelude::*;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct RackController {
    pub system_id: SystemId,
    pub hostname: String,
    pub fqdn: String,
    pub description: String,
    #[serde(deserialize_with = "nullable")]
    pub version: String,
    pub ip_addresses: Vec<String>,
    pub interface_set: Vec<Interface>,
    pub service_set: Vec<Service>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Service {
    pub name: String,
    pub status: String,
}

impl Endpoint<'_, RackController> {
    pub async fn list(self) -> Result<Vec<RackController>> {
        self.client.read_list(Path::new("rackcontrollers").get()).await
    }
}
