//! `package-repositories/`

use super::prelude::*;

database_ids! { RepositoryId: "a package repository" }

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Repository {
    pub id: RepositoryId,
    pub name: String,
    pub url: String,
    #[serde(deserialize_with = "nullable")]
    pub distributions: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub components: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub disabled_pockets: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub disabled_components: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub arches: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub key: String,
    pub disable_sources: bool,
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RepositoryParams {
    pub name: Option<String>,
    pub url: Option<String>,
    /// MAAS refuses an empty list, so that is not sent.
    pub distributions: Option<Vec<String>>,
    /// MAAS refuses an empty list, so that is not sent.
    pub components: Option<Vec<String>>,
    pub disabled_pockets: Option<Vec<String>>,
    pub disabled_components: Option<Vec<String>>,
    /// MAAS refuses an empty list, so that is not sent.
    pub arches: Option<Vec<String>>,
    pub key: Option<String>,
    pub disable_sources: Option<bool>,
    pub enabled: Option<bool>,
}

impl Collection for Repository {
    type Id = RepositoryId;
    type Params = RepositoryParams;

    const PATH: &'static str = "package-repositories";
    /// The settings `main_archive` and `ports_archive` are the URLs of two of them.
    const ALSO_CHANGED_BY: &'static [&'static str] = &["maas"];

    fn id(&self) -> RepositoryId {
        self.id
    }

    fn form(params: &RepositoryParams) -> Form {
        Form::new()
            .set("name", &params.name)
            .set("url", &params.url)
            .repeated("distributions", &params.distributions)
            .repeated("components", &params.components)
            .joined("disabled_pockets", &params.disabled_pockets, ",")
            .joined("disabled_components", &params.disabled_components, ",")
            .repeated("arches", &params.arches)
            .set("key", &params.key)
            .set("disable_sources", &params.disable_sources)
            .set("enabled", &params.enabled)
    }

    fn creation(params: &RepositoryParams) -> Creation {
        Creation::unique("package repository", &params.name)
    }

    fn matches(&self, params: &RepositoryParams) -> bool {
        same_text(&params.name, &self.name)
    }
}

impl Named for Repository {
    const NOUN: &'static str = "package repository";

    fn name(&self) -> String {
        self.name.clone()
    }

    fn is_called(&self, reference: &str) -> bool {
        is_id(self, reference) || self.name == reference || self.url == reference
    }
}
