//! `reservedips/`: DHCP reservations.

use super::Subnet;
use super::prelude::*;

database_ids! { ReservedIpId: "a DHCP reservation" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ReservedIp {
    pub id: ReservedIpId,
    pub ip: String,
    #[serde(deserialize_with = "nullable")]
    pub mac_address: String,
    #[serde(deserialize_with = "nullable")]
    pub comment: String,
    pub subnet: Subnet,
}

/// Only the comment can be updated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReservedIpParams {
    pub ip: Option<String>,
    pub mac_address: Option<String>,
    pub subnet: Option<SubnetId>,
    pub comment: Option<String>,
}

impl Collection for ReservedIp {
    type Id = ReservedIpId;
    type Params = ReservedIpParams;

    const PATH: &'static str = "reservedips";
    const ALSO_CHANGED_BY: &'static [&'static str] = TOPOLOGY;
    const NEEDS: Option<Feature> = Some(Feature::ReservedIps);

    fn id(&self) -> ReservedIpId {
        self.id
    }

    fn form(params: &ReservedIpParams) -> Form {
        Form::new()
            .set("ip", &params.ip)
            .set("mac_address", &params.mac_address)
            .set("subnet", &params.subnet)
            .set("comment", &params.comment)
    }

    fn creation(params: &ReservedIpParams) -> Creation {
        Creation::unique("reserved IP", &params.ip)
    }

    fn matches(&self, params: &ReservedIpParams) -> bool {
        same_ip(&params.ip, &self.ip) && same_mac(&params.mac_address, &self.mac_address)
    }
}

impl Named for ReservedIp {
    const NOUN: &'static str = "reserved IP";

    fn name(&self) -> String {
        self.ip.clone()
    }
}
