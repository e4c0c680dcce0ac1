//! `domains/`

use super::prelude::*;

database_ids! { DomainId: "a DNS domain" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Domain {
    pub id: DomainId,
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub ttl: Option<i64>,
    pub authoritative: bool,
    pub is_default: bool,
    /// A cached list does not follow it, so it is only an estimate.
    #[serde(default, deserialize_with = "lenient")]
    pub resource_record_count: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DomainParams {
    pub name: Option<String>,
    pub ttl: Option<i64>,
    pub authoritative: Option<bool>,
}

impl Collection for Domain {
    type Id = DomainId;
    type Params = DomainParams;

    const PATH: &'static str = "domains";

    fn id(&self) -> DomainId {
        self.id
    }

    fn form(params: &DomainParams) -> Form {
        Form::new()
            .set("name", &params.name)
            .clearable("ttl", &params.ttl)
            .set("authoritative", &params.authoritative)
    }

    fn creation(params: &DomainParams) -> Creation {
        Creation::named("domain", &params.name)
    }

    fn matches(&self, params: &DomainParams) -> bool {
        same_name(&params.name, &self.name)
    }
}

impl Endpoint<'_, Domain> {
    /// A request of its own, since MAAS 3.4 refuses forwarders beside any value of `authoritative`.
    pub async fn add_forwarders(self, id: DomainId, servers: &[String]) -> Result<Domain> {
        let form = Form::new().put("forward_dns_servers", servers.join(" "));
        self.client.write_idempotent(Self::item(id).put(form)).await
    }

    pub async fn set_default(self, id: DomainId) -> Result<Domain> {
        self.client.write_idempotent(Self::item(id).post(Form::new()).op("set_default")).await
    }
}

impl Named for Domain {
    const NOUN: &'static str = "domain";

    fn name(&self) -> String {
        self.name.clone()
    }

    /// A name may be in any case, with or without the final dot.
    fn is_called(&self, reference: &str) -> bool {
        is_id(self, reference) || self.name.eq_ignore_ascii_case(reference.trim_end_matches('.'))
    }
}
