//! `dnsresourcerecords/`: CNAME, MX, NS, SRV, SSHFP and TXT records.

use super::dns_resources::dns_name;
use super::prelude::*;

reply! {
    pub struct DnsRecord {
        pub id: u64,
        pub fqdn: String,
        pub rrtype: String,
        pub rrdata: String,
        pub ttl: Option<i64>,
    }
}

numbered!(DnsRecord, "dnsresourcerecords");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DnsRecordParams {
    /// MAAS reads the name and the domain only on create.
    pub name: Option<String>,
    pub domain: Option<u64>,
    pub r#type: Option<String>,
    pub data: Option<String>,
    pub ttl: Option<i64>,
}

impl DnsRecordParams {
    fn form(&self) -> Form {
        dns_name(&self.name, &self.domain)
            .set("rrtype", &self.r#type)
            .set("rrdata", &self.data)
            .clearable("ttl", &self.ttl)
    }
}

impl Endpoint<'_, DnsRecord> {
    pub async fn create(self, params: &DnsRecordParams) -> Result<DnsRecord> {
        let rrtype = params.r#type.as_deref().unwrap_or_default().to_ascii_uppercase();
        let object = label(&format!("{rrtype} record"), &params.name);
        let query = dns_name(&params.name, &params.domain);
        let is_it =
            |record: &DnsRecord| record.rrtype == rrtype && is(&params.data, &record.rrdata);
        // MAAS stores equal records twice, except that a CNAME must be alone.
        self.post(object, params.form(), Resend::if_unique(rrtype == "CNAME"), query, is_it).await
    }

    pub async fn update(self, id: u64, params: &DnsRecordParams) -> Result<DnsRecord> {
        self.put(id, params.form()).await
    }
}
