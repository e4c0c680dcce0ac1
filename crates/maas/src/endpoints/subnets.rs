//! `subnets/`

use super::Vlan;
use super::prelude::*;
use crate::parse_cidr;

reply! {
    pub struct Subnet {
        pub id: u64,
        pub cidr: String,
        pub name: String,
        pub description: String => nullable,
        pub vlan: Vlan,
        pub gateway_ip: Option<String>,
        pub dns_servers: Vec<String> => nullable,
        pub rdns_mode: i64,
        pub allow_dns: bool,
        pub allow_proxy: bool,
        pub managed: bool,
        pub disabled_boot_architectures: Vec<String> => nullable,
    }
}

numbered!(Subnet, "subnets");

reply! {
    /// A span that no range, address, gateway or DNS server takes up.
    pub struct FreeRange {
        pub start: String,
        pub end: String,
    }
}

reply! {
    /// An address that MAAS has a record of.
    pub struct UsedAddress {
        pub ip: String,
        pub alloc_type: i64,
        pub node_summary: Option<AddressUser> => if_sent,
    }
}

reply! {
    pub struct AddressUser {
        pub hostname: String => lenient,
    }
}

impl UsedAddress {
    /// Whether MAAS chose it for a host that it deployed.
    pub fn is_automatic(&self) -> bool {
        self.alloc_type == super::ip_addresses::AUTOMATIC
    }

    /// Whether MAAS has only seen it in use, such as in a DHCP lease.
    pub fn is_only_observed(&self) -> bool {
        self.alloc_type == super::ip_addresses::DISCOVERED
    }

    /// Whether a user reserved it, by itself or through a DNS record.
    pub fn is_user_reserved(&self) -> bool {
        self.alloc_type == super::ip_addresses::USER_RESERVED
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubnetParams {
    pub cidr: Option<String>,
    pub name: Option<String>,
    pub description: Option<String>,
    /// A database id.
    pub vlan: Option<u64>,
    pub gateway_ip: Option<String>,
    pub dns_servers: Option<Vec<String>>,
    pub rdns_mode: Option<i64>,
    pub allow_dns: Option<bool>,
    pub allow_proxy: Option<bool>,
    pub managed: Option<bool>,
}

impl SubnetParams {
    fn form(&self) -> Form {
        Form::new()
            .set("cidr", &self.cidr)
            .set("name", &self.name)
            .set("description", &self.description)
            .set("vlan", &self.vlan)
            .set("gateway_ip", &self.gateway_ip)
            .joined("dns_servers", &self.dns_servers, ",")
            .set("rdns_mode", &self.rdns_mode)
            .set("allow_dns", &self.allow_dns)
            .set("allow_proxy", &self.allow_proxy)
            .set("managed", &self.managed)
    }
}

impl Endpoint<'_, Subnet> {
    pub async fn create(self, params: &SubnetParams) -> Result<Subnet> {
        let wanted = params.cidr.as_deref().and_then(parse_cidr);
        let has_key = |subnet: &Subnet| parse_cidr(&subnet.cidr) == wanted;
        self.post_unique(label("subnet", &params.cidr), params.form(), has_key).await
    }

    pub async fn update(self, id: u64, params: &SubnetParams) -> Result<Subnet> {
        // A PUT that omits this list cuts it down to its last item.
        let held: Subnet = self.client.read(Self::item(id).get()).await?;
        let disabled = Some(held.disabled_boot_architectures).filter(|all| !all.is_empty());
        self.put(id, params.form().joined("disabled_boot_architectures", &disabled, ",")).await
    }

    pub async fn used_addresses(self, id: u64) -> Result<Vec<UsedAddress>> {
        self.client.read_list(Self::item(id).get().op("ip_addresses")).await
    }

    pub async fn unreserved_ranges(self, id: u64) -> Result<Vec<FreeRange>> {
        self.client.read_list(Self::item(id).get().op("unreserved_ip_ranges")).await
    }
}
