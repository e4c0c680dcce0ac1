//! One file per endpoint: its reply, its parameters and its calls.
//!
//! A plain endpoint implements [`Collection`] and [`Named`], as `pools.rs` does, and needs only its
//! `mod` and `pub use` lines here.

mod allocation;
mod boot_resources;
mod boot_selections;
mod boot_sources;
mod collection;
mod devices;
mod dhcp_snippets;
mod dns_records;
mod dns_resources;
mod domains;
mod events;
mod fabrics;
mod files;
mod installations;
mod interfaces;
mod ip_addresses;
mod ip_ranges;
mod kinds;
mod license_keys;
mod lifecycle;
mod links;
mod machine_summaries;
mod machines;
mod matching;
mod name_params;
mod package_repositories;
mod pools;
mod power;
mod rack_controllers;
mod reserved_ips;
mod scripts;
mod settings;
mod spaces;
mod ssh_keys;
mod ssl_keys;
mod static_routes;
mod storage;
mod subnets;
mod tags;
mod test_results;
mod tokens;
mod users;
mod vlans;
mod vm_hosts;
mod zones;

pub use allocation::*;
pub use boot_resources::*;
pub use boot_selections::*;
pub use boot_sources::*;
pub use collection::{Collection, Endpoint};
pub use devices::*;
pub use dhcp_snippets::*;
pub use dns_records::*;
pub use dns_resources::*;
pub use domains::*;
pub use events::*;
pub use fabrics::*;
pub use files::*;
pub use interfaces::*;
pub use ip_addresses::*;
pub use ip_ranges::*;
pub use kinds::{Editable, Listable, Named};
pub use license_keys::*;
pub use lifecycle::*;
pub use links::*;
pub use machine_summaries::*;
pub use machines::*;
pub use name_params::*;
pub use package_repositories::*;
pub use pools::*;
pub use power::*;
pub use rack_controllers::*;
pub use reserved_ips::*;
pub use scripts::*;
pub use settings::*;
pub use spaces::*;
pub use ssh_keys::*;
pub use ssl_keys::*;
pub use static_routes::*;
pub use storage::*;
pub use subnets::*;
pub use tags::*;
pub use test_results::*;
pub use tokens::*;
pub use users::*;
pub use vlans::*;
pub use vm_hosts::*;
pub use zones::*;

/// What every endpoint file needs.
mod prelude {
    pub(crate) use serde::Deserialize;
    pub(crate) use types::*;

    pub(crate) use super::collection::{Collection, Creation, Endpoint};
    pub(crate) use super::kinds::{Editable, Listable, Named, TOPOLOGY, is_id};
    pub(crate) use super::matching::{label, same_ip, same_mac, same_name, same_text};
    pub(crate) use crate::decode::{lenient, nullable, number, object_or_null};
    pub(crate) use crate::retry::{Resend, Write};
    pub(crate) use crate::transport::{Form, Path};
    pub(crate) use crate::{Client, Feature, Result};
}

/// Gives [`Client`](super::Client) a method for each endpoint. A [`Collection`] needs none, since
/// [`Client::collection`](super::Client::collection) reaches it.
macro_rules! endpoints {
    ($($method:ident: $object:ty,)*) => {
        impl super::Client {
            $(pub fn $method(&self) -> Endpoint<'_, $object> {
                Endpoint::new(self)
            })*
        }
    };
}

endpoints! {
    accounts: Account,
    boot_resources: BootResource,
    boot_selections: BootSelection,
    boot_sources: BootSource,
    devices: Device,
    dhcp_snippets: Snippet,
    dns_records: DnsRecord,
    dns_resources: DnsResource,
    domains: Domain,
    events: Event,
    fabrics: Fabric,
    files: File,
    ip_addresses: IpAddress,
    ip_ranges: IpRange,
    license_keys: LicenseKey,
    machines: Machine,
    package_repositories: Repository,
    pools: Pool,
    rack_controllers: RackController,
    reserved_ips: ReservedIp,
    scripts: Script,
    spaces: Space,
    ssh_keys: SshKey,
    static_routes: StaticRoute,
    subnets: Subnet,
    tags: Tag,
    test_results: TestResult,
    tokens: Token,
    vlans: Vlan,
    vm_hosts: VmHost,
    zones: Zone,
}

pub(crate) use vm_hosts::Places;
