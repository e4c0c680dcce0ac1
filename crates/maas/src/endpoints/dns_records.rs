//! `dnsresourcerecords/`: CNAME, MX, NS, SRV, SSHFP and TXT records.

use super::DomainId;
use super::dns_resources::dns_name;
use super::prelude::*;

database_ids! { DnsRecordId: "a DNS record other than A and AAAA" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct DnsRecord {
    pub id: DnsRecordId,
    pub fqdn: String,
    pub rrtype: String,
    pub rrdata: String,
    #[serde(deserialize_with = "nullable")]
    pub ttl: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DnsRecordParams {
    /// MAAS reads the name and the domain only on create.
    pub name: Option<String>,
    pub domain: Option<DomainId>,
    pub r#type: Option<String>,
    pub data: Option<String>,
    pub ttl: Option<i64>,
}

impl DnsRecordParams {
    fn rrtype(&self) -> String {
        self.r#type.as_deref().unwrap_or_default().to_ascii_uppercase()
    }
}

impl Collection for DnsRecord {
    type Id = DnsRecordId;
    type Params = DnsRecordParams;

    const PATH: &'static str = "dnsresourcerecords";

    fn id(&self) -> DnsRecordId {
        self.id
    }

    fn form(params: &DnsRecordParams) -> Form {
        dns_name(&params.name, &params.domain)
            .set("rrtype", &params.r#type)
            .set("rrdata", &params.data)
            .clearable("ttl", &params.ttl)
    }

    fn creation(params: &DnsRecordParams) -> Creation {
        let rrtype = params.rrtype();
        Creation {
            own_path: None,
            object: label(&format!("{rrtype} record"), &params.name),
            // MAAS stores equal records twice, except that a CNAME must be alone.
            resend: Resend::if_unique(rrtype == "CNAME"),
            query: dns_name(&params.name, &params.domain),
        }
    }

    fn matches(&self, params: &DnsRecordParams) -> bool {
        self.rrtype == params.rrtype() && same_text(&params.data, &self.rrdata)
    }
}
