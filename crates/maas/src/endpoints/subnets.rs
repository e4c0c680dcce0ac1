//! `subnets/`

use super::prelude::*;
use super::{AllocType, Vlan};
use crate::parse_cidr;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Subnet {
    pub id: SubnetId,
    pub cidr: String,
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub description: String,
    pub vlan: Vlan,
    #[serde(deserialize_with = "nullable")]
    pub gateway_ip: Option<String>,
    #[serde(deserialize_with = "nullable")]
    pub dns_servers: Vec<String>,
    pub rdns_mode: i64,
    pub allow_dns: bool,
    pub allow_proxy: bool,
    pub managed: bool,
    pub active_discovery: bool,
    #[serde(deserialize_with = "nullable")]
    pub disabled_boot_architectures: Vec<String>,
}

/// A span that no range, address, gateway or DNS server takes up.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct FreeRange {
    pub start: String,
    pub end: String,
}

/// An address that MAAS has a record of.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct UsedAddress {
    pub ip: String,
    pub alloc_type: AllocType,
    #[serde(default)]
    pub node_summary: Option<AddressUser>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct AddressUser {
    #[serde(default, deserialize_with = "lenient")]
    pub hostname: String,
}

impl UsedAddress {
    /// Whether MAAS chose it for a host that it deployed.
    pub fn is_automatic(&self) -> bool {
        self.alloc_type == AllocType::Automatic
    }

    /// Whether MAAS has only seen it in use, such as in a DHCP lease.
    pub fn is_only_observed(&self) -> bool {
        self.alloc_type == AllocType::Discovered
    }

    /// Whether a user reserved it, by itself or through a DNS record.
    pub fn is_user_reserved(&self) -> bool {
        self.alloc_type == AllocType::UserReserved
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubnetParams {
    pub cidr: Option<String>,
    pub name: Option<String>,
    pub description: Option<String>,
    pub vlan: Option<VlanId>,
    pub gateway_ip: Option<String>,
    pub dns_servers: Option<Vec<String>>,
    pub rdns_mode: Option<i64>,
    pub allow_dns: Option<bool>,
    pub allow_proxy: Option<bool>,
    pub managed: Option<bool>,
    pub active_discovery: Option<bool>,
    pub disabled_boot_architectures: Option<Vec<String>>,
}

impl Collection for Subnet {
    type Id = SubnetId;
    type Params = SubnetParams;

    const PATH: &'static str = "subnets";
    const ALSO_CHANGED_BY: &'static [&'static str] = TOPOLOGY;

    fn id(&self) -> SubnetId {
        self.id
    }

    fn form(params: &SubnetParams) -> Form {
        Form::new()
            .set("cidr", &params.cidr)
            .set("name", &params.name)
            .set("description", &params.description)
            .set("vlan", &params.vlan)
            .set("gateway_ip", &params.gateway_ip)
            .joined("dns_servers", &params.dns_servers, ",")
            .set("rdns_mode", &params.rdns_mode)
            .set("allow_dns", &params.allow_dns)
            .set("allow_proxy", &params.allow_proxy)
            .set("managed", &params.managed)
            .set("active_discovery", &params.active_discovery)
            .joined("disabled_boot_architectures", &params.disabled_boot_architectures, ",")
    }

    fn creation(params: &SubnetParams) -> Creation {
        let own_path = params.cidr.as_deref().and_then(parse_cidr).map(|it| {
            Path::new(Self::PATH).join(format!("cidr:{}", it.network())).join(it.prefix_len())
        });
        Creation { own_path, ..Creation::unique("subnet", &params.cidr) }
    }

    fn matches(&self, params: &SubnetParams) -> bool {
        parse_cidr(&self.cidr) == params.cidr.as_deref().and_then(parse_cidr)
            && params
                .name
                .as_deref()
                .map(str::trim)
                .is_none_or(|it| it.is_empty() || it == self.name)
    }

    async fn update_form(
        endpoint: Endpoint<'_, Self>,
        id: SubnetId,
        params: &SubnetParams,
    ) -> Result<Form> {
        if params.disabled_boot_architectures.is_some() {
            return Ok(Self::form(params));
        }
        // A PUT that omits this list cuts it down to its last item.
        let disabled = endpoint.get(id).await?.disabled_boot_architectures;
        let disabled = Some(disabled).filter(|all| !all.is_empty());
        Ok(Self::form(params).joined("disabled_boot_architectures", &disabled, ","))
    }
}

impl Endpoint<'_, Subnet> {
    pub async fn used_addresses(self, id: SubnetId) -> Result<Vec<UsedAddress>> {
        self.client.read_list(Self::item(id).get().op("ip_addresses")).await
    }

    pub async fn unreserved_ranges(self, id: SubnetId) -> Result<Vec<FreeRange>> {
        self.client.read_list(Self::item(id).get().op("unreserved_ip_ranges")).await
    }
}

impl Named for Subnet {
    const NOUN: &'static str = "subnet";

    fn name(&self) -> String {
        self.cidr.clone()
    }

    /// A reference that is a CIDR never means a subnet that only has it as its label.
    fn is_called(&self, reference: &str) -> bool {
        match crate::parse_cidr(reference) {
            Some(network) => crate::parse_cidr(&self.cidr) == Some(network),
            None => is_id(self, reference) || self.name == reference,
        }
    }
}
