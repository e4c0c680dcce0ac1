//! `dhcp-snippets/`

use super::prelude::*;
use super::{IpRangeId, Subnet};
use crate::Error;

database_ids! { SnippetId: "a DHCP snippet" }

/// How MAAS fails on any reply that has a snippet of a commissioned machine.
pub(crate) const UNSHOWABLE_MACHINE: &str = "object has no attribute 'filters'";
/// After so many unused ids in a row, no further snippet is looked for.
const LONGEST_GAP: u64 = 200;

fn is_unshowable(error: &Error) -> bool {
    matches!(error, Error::Server { reason, .. } if reason.contains(UNSHOWABLE_MACHINE))
}

/// Text for dhcpd's configuration. Without a node and a subnet, it is global.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Snippet {
    pub id: SnippetId,
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub description: String,
    pub value: String,
    pub enabled: bool,
    #[serde(deserialize_with = "object_or_null")]
    pub node: Option<SnippetNode>,
    #[serde(deserialize_with = "object_or_null")]
    pub subnet: Option<Subnet>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct SnippetNode {
    pub hostname: String,
    node_type: u8,
    resource_uri: String,
}

impl SnippetNode {
    /// The reply has it only in the URI.
    pub fn system_id(&self) -> SystemId {
        SystemId::new(self.resource_uri.split('/').rfind(|it| !it.is_empty()).unwrap_or_default())
    }

    pub fn is_device(&self) -> bool {
        self.node_type == 1
    }
}

/// Where a snippet applies.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum SnippetScope {
    #[default]
    Global,
    Subnet(SubnetId),
    Node(SystemId),
}

impl Snippet {
    pub fn scope(&self) -> SnippetScope {
        match (&self.node, &self.subnet) {
            (Some(node), _) => SnippetScope::Node(node.system_id()),
            (None, Some(subnet)) => SnippetScope::Subnet(subnet.id),
            (None, None) => SnippetScope::Global,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SnippetParams {
    pub name: Option<String>,
    pub description: Option<String>,
    pub value: Option<String>,
    pub enabled: Option<bool>,
    pub scope: Option<SnippetScope>,
    /// Narrows a subnet's scope. MAAS never shows it again, and cannot clear it.
    pub ip_range: Option<IpRangeId>,
}

impl Collection for Snippet {
    type Id = SnippetId;
    type Params = SnippetParams;

    const PATH: &'static str = "dhcp-snippets";
    const ALSO_CHANGED_BY: &'static [&'static str] =
        &["subnets", "ipranges", "machines", "devices"];

    fn id(&self) -> SnippetId {
        self.id
    }

    fn form(params: &SnippetParams) -> Form {
        let form = Form::new()
            .set("name", &params.name)
            .set("description", &params.description)
            .set("value", &params.value)
            .set("enabled", &params.enabled)
            .set("iprange", &params.ip_range);
        match &params.scope {
            None => form,
            Some(SnippetScope::Global) => form.put("global_snippet", true),
            Some(SnippetScope::Subnet(id)) => form.put("subnet", id),
            Some(SnippetScope::Node(system_id)) => form.put("node", system_id),
        }
    }

    /// MAAS lets snippets share a name.
    fn creation(params: &SnippetParams) -> Creation {
        Creation { resend: Resend::Never, ..Creation::unique("DHCP snippet", &params.name) }
    }

    fn matches(&self, params: &SnippetParams) -> bool {
        same_text(&params.name, &self.name)
            && params.scope.clone().unwrap_or_default() == self.scope()
    }

    /// One machine's snippet spoils the whole list, so the others are then read one by one.
    async fn list_despite(endpoint: Endpoint<'_, Self>, error: Error) -> Result<Vec<Self>> {
        if !is_unshowable(&error) {
            return Err(error);
        }
        let (mut all, mut id, mut last_used) = (Vec::new(), 0, 0);
        while id < last_used + LONGEST_GAP {
            id += 1;
            match endpoint.find(id.into()).await {
                Ok(None) => continue,
                Ok(Some(snippet)) => all.push(snippet),
                Err(error) if is_unshowable(&error) => {}
                Err(error) => return Err(error),
            }
            last_used = id;
        }
        Ok(all)
    }

    async fn update_form(
        endpoint: Endpoint<'_, Self>,
        id: SnippetId,
        params: &SnippetParams,
    ) -> Result<Form> {
        match params.value {
            Some(_) => Ok(Self::form(params)),
            // A PUT that omits the text replaces it with the id of its revision.
            None => Ok(Self::form(params).put("value", endpoint.get(id).await?.value)),
        }
    }
}

impl Named for Snippet {
    const NOUN: &'static str = "DHCP snippet";

    fn name(&self) -> String {
        self.name.clone()
    }
}
