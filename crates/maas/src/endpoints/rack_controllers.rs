//! `rackcontrollers/`

use super::Interface;
use super::prelude::*;

reply! {
    pub struct RackController {
        pub system_id: String,
        pub hostname: String,
        pub fqdn: String,
        pub description: String,
        pub version: String => nullable,
        pub ip_addresses: Vec<String>,
        pub interface_set: Vec<Interface>,
        pub service_set: Vec<Service>,
    }
}

reply! {
    pub struct Service {
        pub name: String,
        pub status: String,
    }
}

impl Endpoint<'_, RackController> {
    pub async fn list(self) -> Result<Vec<RackController>> {
        self.client.read_list(Path::new("rackcontrollers").get()).await
    }
}
