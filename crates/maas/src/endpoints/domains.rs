//! `domains/`

use super::prelude::*;

reply! {
    pub struct Domain {
        pub id: u64,
        pub name: String,
        pub ttl: Option<i64>,
        pub authoritative: bool,
        pub is_default: bool,
    }
}

numbered!(Domain, "domains");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DomainParams {
    pub name: Option<String>,
    pub ttl: Option<i64>,
    pub authoritative: Option<bool>,
}

impl DomainParams {
    fn form(&self) -> Form {
        Form::new()
            .set("name", &self.name)
            .clearable("ttl", &self.ttl)
            .set("authoritative", &self.authoritative)
    }
}

impl Endpoint<'_, Domain> {
    pub async fn create(self, params: &DomainParams) -> Result<Domain> {
        self.post_named("domain", &params.name, params.form(), |domain| &domain.name).await
    }

    pub async fn update(self, id: u64, params: &DomainParams) -> Result<Domain> {
        self.put(id, params.form()).await
    }

    pub async fn set_default(self, id: u64) -> Result<Domain> {
        self.client.write_idempotent(Self::item(id).post(Form::new()).op("set_default")).await
    }
}
