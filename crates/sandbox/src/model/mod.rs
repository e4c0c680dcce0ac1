//! What the simulated MAAS holds. The rules that change it are in [`crate::rules`].

mod account;
mod bind;
mod catalogue;
mod event;
mod file;
mod image;
mod interface;
mod inventory;
mod network;
mod node;
mod power;
mod site;
mod status;
mod storage;
mod table;
mod vm;

use std::collections::BTreeMap;

pub use account::*;
pub use bind::Bind;
pub use catalogue::*;
pub use event::*;
pub use file::*;
pub use image::*;
pub use interface::*;
pub use inventory::*;
pub use network::*;
pub use node::*;
pub use power::*;
use serde::Serialize;
pub use site::*;
pub use status::*;
pub use storage::*;
use table::Transactional;
pub use table::{Id, Key, Row, Sequence, Table};
pub use vm::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Version {
    #[value(name = "3.4")]
    V3_4,
    #[default]
    #[value(name = "3.7")]
    V3_7,
    #[value(name = "3.8")]
    V3_8,
}

impl Version {
    /// The Ubuntu release that it commissions and deploys with, until told otherwise.
    pub fn default_release(self) -> &'static str {
        match self {
            Self::V3_4 => "jammy",
            Self::V3_7 | Self::V3_8 => "noble",
        }
    }

    pub fn number(self) -> &'static str {
        match self {
            Self::V3_4 => "3.4.10",
            Self::V3_7 => "3.7.3",
            Self::V3_8 => "3.8.0~beta6",
        }
    }
}

/// Sequences for what lives inside a node, rather than in a table of its own.
#[derive(Clone, Default)]
pub struct Sequences {
    pub interfaces: Sequence,
    pub links: Sequence,
    pub disks: Sequence,
    pub partitions: Sequence,
    pub groups: Sequence,
    pub script_sets: Sequence,
    pub revisions: Sequence,
    pub image_files: Sequence,
}

/// A status and owner that other clients could have seen.
#[derive(Clone, Serialize)]
pub struct StatusEntry {
    pub system_id: String,
    hostname: String,
    status: &'static str,
    owner: Option<&'static str>,
}

#[derive(Clone, Default)]
pub struct World {
    pub version: Version,
    /// VIDs that both racks are taken to have an interface on.
    pub rack_vids: Vec<u16>,
    pub models: ModelChoices,
    pub settings: BTreeMap<&'static str, serde_json::Value>,
    pub random: fastrand::Rng,
    pub ids: Sequences,

    pub fabrics: Table<Fabric>,
    pub vlans: Table<Vlan>,
    pub spaces: Table<Space>,
    pub subnets: Table<Subnet>,
    pub zones: Table<Zone>,
    pub pools: Table<Pool>,
    pub domains: Table<Domain>,
    pub dns_resources: Table<DnsResource>,
    pub dns_records: Table<DnsRecord>,

    pub nodes: Table<Node>,
    pub ranges: Table<IpRange>,
    pub routes: Table<StaticRoute>,
    pub reservations: Table<Reservation>,
    pub reserved_ips: Table<ReservedIp>,
    pub tags: Table<Tag>,
    pub events: Table<Event>,
    pub files: Table<File>,

    pub users: Table<User>,
    /// The users who were added to the administrators' group.
    pub administrators: Vec<Id>,
    pub tokens: Table<Token>,
    pub ssh_keys: Table<SshKey>,
    pub ssl_keys: Table<SslKey>,
    /// The SSH keys that Launchpad and GitHub have, by a source such as `gh:alice`.
    pub published_keys: BTreeMap<String, Vec<String>>,
    pub scripts: Table<Script>,
    pub repositories: Table<Repository>,
    pub snippets: Table<Snippet>,
    pub license_keys: Table<LicenseKey>,
    pub boot_sources: Table<BootSource>,
    pub selections: Table<Selection>,
    pub images: Table<Image>,
    pub image_work: ImageWork,
    pub vm_hosts: Table<VmHost>,
    pub hypervisors: Table<Hypervisor>,
    pub guests: Table<Guest>,

    /// Counts the commits that changed a table which machines' replies embed, such as VLANs. A
    /// cached reply is stale once this has moved on.
    pub embedded_revision: u64,
    pub bind: Bind,
    pub power_log: Vec<PowerEntry>,
    pub status_log: Vec<StatusEntry>,
}

impl World {
    pub fn is_3_8(&self) -> bool {
        self.version == Version::V3_8
    }

    pub fn is_3_4(&self) -> bool {
        self.version == Version::V3_4
    }

    pub fn commit(&mut self) {
        for (old, new) in self.nodes.changes() {
            let same = old.is_some_and(|old| (old.status, old.owner) == (new.status, new.owner));
            if new.kind == NodeKind::Machine && !same {
                self.status_log.push(StatusEntry {
                    system_id: new.system_id.clone(),
                    hostname: new.hostname.clone(),
                    status: new.status.name(),
                    owner: new.owner.map(User::name),
                });
            }
        }
        let (embedded, others) = self.tables();
        let changed = embedded.map(Transactional::commit).contains(&true);
        for table in others {
            table.commit();
        }
        self.embedded_revision += u64::from(changed);
    }

    pub fn roll_back(&mut self) {
        let (embedded, others) = self.tables();
        embedded.into_iter().chain(others).for_each(Transactional::roll_back);
    }

    /// The tables that a machine's reply embeds, and the others.
    fn tables(&mut self) -> ([&mut dyn Transactional; 10], [&mut dyn Transactional; 21]) {
        (
            [
                &mut self.fabrics,
                &mut self.vlans,
                &mut self.spaces,
                &mut self.subnets,
                &mut self.zones,
                &mut self.pools,
                &mut self.domains,
                &mut self.dns_resources,
                &mut self.dns_records,
                &mut self.vm_hosts,
            ],
            [
                &mut self.nodes,
                &mut self.ranges,
                &mut self.routes,
                &mut self.reservations,
                &mut self.reserved_ips,
                &mut self.tags,
                &mut self.events,
                &mut self.files,
                &mut self.users,
                &mut self.tokens,
                &mut self.ssh_keys,
                &mut self.ssl_keys,
                &mut self.scripts,
                &mut self.repositories,
                &mut self.snippets,
                &mut self.license_keys,
                &mut self.boot_sources,
                &mut self.selections,
                &mut self.images,
                &mut self.hypervisors,
                &mut self.guests,
            ],
        )
    }

    pub fn node(&self, system_id: &str) -> Option<&Node> {
        self.nodes.with(Key::SystemId(system_id.into())).next()
    }

    pub fn default_domain(&self) -> Id {
        self.domains.iter().find(|domain| domain.is_default).map_or(0, |domain| domain.id)
    }

    pub fn domain_name(&self, id: Id) -> &str {
        self.domains.get(id).map_or("", |domain| &domain.name)
    }

    pub fn fqdn(&self, node: &Node) -> String {
        format!("{}.{}", node.hostname, self.domain_name(node.domain))
    }

    pub fn reservation(&self, ip: std::net::IpAddr) -> Option<&Reservation> {
        self.reservations.with(Key::Ip(ip)).next()
    }

    /// The narrowest subnet that holds the address.
    pub fn subnet_of(&self, ip: std::net::IpAddr) -> Option<&Subnet> {
        let holders = self.subnets.iter().filter(|subnet| subnet.cidr.contains(&ip));
        holders.max_by_key(|subnet| subnet.cidr.prefix_len())
    }
}

pub fn new_uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}
