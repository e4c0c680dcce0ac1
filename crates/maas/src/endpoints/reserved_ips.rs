//! `reservedips/`: DHCP reservations.

use super::Subnet;
use super::prelude::*;

reply! {
    pub struct ReservedIp {
        pub id: u64,
        pub ip: String,
        pub mac_address: String => nullable,
        pub comment: String => nullable,
        pub subnet: Subnet,
    }
}

numbered!(ReservedIp, "reservedips", const SINCE: Option<&'static str> = Some("3.6"););

/// Only the comment can be updated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReservedIpParams {
    pub ip: Option<String>,
    pub mac_address: Option<String>,
    pub subnet: Option<u64>,
    pub comment: Option<String>,
}

impl ReservedIpParams {
    fn form(&self) -> Form {
        Form::new()
            .set("ip", &self.ip)
            .set("mac_address", &self.mac_address)
            .set("subnet", &self.subnet)
            .set("comment", &self.comment)
    }
}

impl Endpoint<'_, ReservedIp> {
    pub async fn create(self, params: &ReservedIpParams) -> Result<ReservedIp> {
        let has_key = |found: &ReservedIp| {
            same_ip(&params.ip, &found.ip) && same_mac(&params.mac_address, &found.mac_address)
        };
        self.post_unique(label("reserved IP", &params.ip), params.form(), has_key).await
    }

    pub async fn update(self, id: u64, params: &ReservedIpParams) -> Result<ReservedIp> {
        self.put(id, params.form()).await
    }
}
