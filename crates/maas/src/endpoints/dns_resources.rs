//! `dnsresources/`: a name with its A and AAAA records.

use super::prelude::*;
use super::{DnsRecord, DomainId, IpAddress};

database_ids! { DnsResourceId: "a DNS name" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct DnsResource {
    pub id: DnsResourceId,
    pub fqdn: String,
    #[serde(deserialize_with = "nullable")]
    pub address_ttl: Option<i64>,
    pub ip_addresses: Vec<IpAddress>,
    /// The name's other records, which go when it does. Their `fqdn` may be empty.
    pub resource_records: Vec<DnsRecord>,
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

/// There is no `fqdn`: MAAS splits it at the first dot, and fails on `*` and `_`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DnsResourceParams {
    /// One label, `@` or `*`.
    pub name: Option<String>,
    pub domain: Option<DomainId>,
    /// Replaces the whole set.
    pub ip_addresses: Option<Vec<String>>,
    pub ttl: Option<i64>,
}

/// How both DNS endpoints take a name, in a body or as a filter.
pub(super) fn dns_name(name: &Option<impl ToString>, domain: &Option<DomainId>) -> Form {
    Form::new().set("name", name).set("domain", domain)
}

impl Collection for DnsResource {
    type Id = DnsResourceId;
    type Params = DnsResourceParams;

    const PATH: &'static str = "dnsresources";

    fn id(&self) -> DnsResourceId {
        self.id
    }

    fn form(params: &DnsResourceParams) -> Form {
        dns_name(&params.name, &params.domain)
            .joined("ip_addresses", &params.ip_addresses, " ")
            .clearable("address_ttl", &params.ttl)
    }

    fn creation(params: &DnsResourceParams) -> Creation {
        Creation {
            query: dns_name(&params.name, &params.domain),
            ..Creation::unique("DNS name", &params.name)
        }
    }

    fn matches(&self, params: &DnsResourceParams) -> bool {
        // A record of another type, made at the same moment, brings the name without addresses.
        let is_held =
            |ip: &String| self.addresses().iter().any(|held| same_ip(&Some(ip.clone()), held));
        params.ip_addresses.iter().flatten().all(is_held)
    }

    async fn update_form(
        endpoint: Endpoint<'_, Self>,
        id: DnsResourceId,
        params: &DnsResourceParams,
    ) -> Result<Form> {
        let mut params = params.clone();
        if params.ip_addresses.is_none() {
            // A PUT that omits the addresses keeps only the last.
            params.ip_addresses = Some(endpoint.get(id).await?.addresses());
        }
        Ok(Self::form(&params))
    }
}

impl Endpoint<'_, DnsResource> {
    /// The resources of a domain, or only the one with this name.
    pub async fn list_in(self, domain: DomainId, name: Option<&str>) -> Result<Vec<DnsResource>> {
        self.list_matching(dns_name(&name, &Some(domain))).await
    }
}
