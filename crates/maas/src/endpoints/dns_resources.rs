//! `dnsresources/`: a name with its A and AAAA records.

use super::prelude::*;
use super::{DnsRecord, IpAddress};

reply! {
    pub struct DnsResource {
        pub id: u64,
        pub fqdn: String,
        pub address_ttl: Option<i64>,
        pub ip_addresses: Vec<IpAddress>,
        /// The name's other records, which go when it does. Their `fqdn` may be empty.
        pub resource_records: Vec<DnsRecord>,
    }
}

impl DnsResource {
    pub fn addresses(&self) -> Vec<String> {
        self.ip_addresses
            .iter()
            .map(|address| address.ip.clone())
            .filter(|ip| !ip.is_empty())
            .collect()
    }
}

numbered!(DnsResource, "dnsresources");

/// There is no `fqdn`: MAAS splits it at the first dot, and fails on `*` and `_`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DnsResourceParams {
    /// One label, `@` or `*`.
    pub name: Option<String>,
    pub domain: Option<u64>,
    /// Replaces the whole set.
    pub ip_addresses: Option<Vec<String>>,
    pub ttl: Option<i64>,
}

impl DnsResourceParams {
    fn form(&self) -> Form {
        dns_name(&self.name, &self.domain)
            .joined("ip_addresses", &self.ip_addresses, " ")
            .clearable("address_ttl", &self.ttl)
    }
}

/// How both DNS endpoints take a name, in a body or as a filter.
pub(super) fn dns_name(name: &Option<impl ToString>, domain: &Option<u64>) -> Form {
    Form::new().set("name", name).set("domain", domain)
}

impl Endpoint<'_, DnsResource> {
    /// The resources of a domain, or only the one with this name.
    pub async fn list_in(self, domain: u64, name: Option<&str>) -> Result<Vec<DnsResource>> {
        self.list_matching(dns_name(&name, &Some(domain))).await
    }

    pub async fn create(self, params: &DnsResourceParams) -> Result<DnsResource> {
        let (object, query) =
            (label("DNS name", &params.name), dns_name(&params.name, &params.domain));
        // A record of another type, made at the same moment, brings the name without addresses.
        let has_addresses = |found: &DnsResource| {
            let held =
                |ip: &String| found.addresses().iter().any(|held| same_ip(&Some(ip.clone()), held));
            params.ip_addresses.iter().flatten().all(held)
        };
        self.post(object, params.form(), Resend::Safe, query, has_addresses).await
    }

    pub async fn update(self, id: u64, params: &DnsResourceParams) -> Result<DnsResource> {
        let mut params = params.clone();
        if params.ip_addresses.is_none() {
            // A PUT that omits the addresses keeps only the last.
            let held: DnsResource = self.client.read(Self::item(id).get()).await?;
            params.ip_addresses = Some(held.addresses());
        }
        self.put(id, params.form()).await
    }
}
