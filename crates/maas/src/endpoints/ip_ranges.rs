//! `ipranges/`

use super::Subnet;
use super::prelude::*;

reply! {
    pub struct IpRange {
        pub id: u64,
        /// `dynamic` or `reserved`.
        pub r#type: String = "type",
        pub start_ip: String,
        pub end_ip: String,
        pub comment: String => nullable,
        pub subnet: Subnet,
    }
}

numbered!(IpRange, "ipranges");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IpRangeParams {
    pub subnet: Option<u64>,
    pub r#type: Option<String>,
    pub start_ip: Option<String>,
    pub end_ip: Option<String>,
    /// MAAS cannot clear it.
    pub comment: Option<String>,
}

impl IpRangeParams {
    fn form(&self) -> Form {
        Form::new()
            .set("subnet", &self.subnet)
            .set("type", &self.r#type)
            .set("start_ip", &self.start_ip)
            .set("end_ip", &self.end_ip)
            .set("comment", &self.comment)
    }
}

impl Endpoint<'_, IpRange> {
    pub async fn create(self, params: &IpRangeParams) -> Result<IpRange> {
        // The comment helps to tell ours from one that another run picked at the same moment.
        let has_key = |range: &IpRange| {
            same_ip(&params.start_ip, &range.start_ip)
                && same_ip(&params.end_ip, &range.end_ip)
                && is(&params.r#type, &range.r#type)
                && params.comment.as_deref().unwrap_or_default().trim() == range.comment.trim()
        };
        self.post_unique(label("IP range from", &params.start_ip), params.form(), has_key).await
    }

    pub async fn update(self, id: u64, params: &IpRangeParams) -> Result<IpRange> {
        self.put(id, params.form()).await
    }
}
