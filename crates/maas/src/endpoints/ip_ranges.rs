//! `ipranges/`

use serde::Serialize;
use strum::{Display, EnumIs, EnumString};

use super::Subnet;
use super::prelude::*;

database_ids! { IpRangeId: "an IP range" }

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumIs, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IpRangeKind {
    /// MAAS's DHCP server leases its addresses.
    Dynamic,
    Reserved,
    /// A kind that a later MAAS has added. Its name is kept, so that the range can be put back.
    #[serde(untagged)]
    #[strum(default)]
    Other(String),
}

impl Default for IpRangeKind {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct IpRange {
    pub id: IpRangeId,
    pub r#type: IpRangeKind,
    pub start_ip: String,
    pub end_ip: String,
    #[serde(deserialize_with = "nullable")]
    pub comment: String,
    pub subnet: Subnet,
}

impl IpRange {
    /// Names the range in a message. `replaced_ranges` stores this text in the state.
    pub fn label(&self) -> String {
        format!("{} range {}-{} (id {})", self.r#type, self.start_ip, self.end_ip, self.id)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IpRangeParams {
    pub subnet: Option<SubnetId>,
    pub r#type: Option<IpRangeKind>,
    pub start_ip: Option<String>,
    pub end_ip: Option<String>,
    /// MAAS cannot clear it.
    pub comment: Option<String>,
}

impl Collection for IpRange {
    type Id = IpRangeId;
    type Params = IpRangeParams;

    const PATH: &'static str = "ipranges";
    const ALSO_CHANGED_BY: &'static [&'static str] = TOPOLOGY;

    fn id(&self) -> IpRangeId {
        self.id
    }

    fn form(params: &IpRangeParams) -> Form {
        Form::new()
            .set("subnet", &params.subnet)
            .set("type", &params.r#type)
            .set("start_ip", &params.start_ip)
            .set("end_ip", &params.end_ip)
            .set("comment", &params.comment)
    }

    fn creation(params: &IpRangeParams) -> Creation {
        Creation::unique("IP range from", &params.start_ip)
    }

    fn matches(&self, params: &IpRangeParams) -> bool {
        // The comment helps to tell ours from one that another run picked at the same moment.
        same_ip(&params.start_ip, &self.start_ip)
            && same_ip(&params.end_ip, &self.end_ip)
            && params.r#type.as_ref().is_none_or(|kind| *kind == self.r#type)
            && params.comment.as_deref().unwrap_or_default().trim() == self.comment.trim()
    }
}
