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

impl Listable for RackController {
    fn id_text(&self) -> String {
        self.system_id.to_string()
    }

    fn changed_by() -> Vec<&'static str> {
        Vec::new()
    }

    async fn list(client: &Client) -> Result<Vec<Self>> {
        client.rack_controllers().list().await
    }
}

impl Named for RackController {
    const NOUN: &'static str = "rack controller";

    fn name(&self) -> String {
        self.hostname.clone()
    }

    fn is_called(&self, reference: &str) -> bool {
        let names = [self.system_id.as_str(), &self.hostname, &self.fqdn];
        names.iter().any(|name| name.eq_ignore_ascii_case(reference))
    }

    fn describe(&self) -> String {
        format!("{} ({})", self.hostname, self.system_id)
    }
}
