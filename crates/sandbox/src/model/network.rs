//! Fabrics, VLANs, subnets and the addresses in them.

use std::net::IpAddr;
use std::time::SystemTime;

use ipnet::IpNet;

use super::table::row;
use super::{Id, Key, User};

pub const DEFAULT_FABRIC: Id = 0;
pub const DEFAULT_MTU: u32 = 1500;

#[derive(Clone)]
pub struct Fabric {
    pub id: Id,
    pub name: String,
    pub class_type: Option<String>,
    pub default_vlan: Id,
}
row!(Fabric, "Fabric", |fabric| vec![Key::Name(fabric.name.clone())]);

#[derive(Clone, Default)]
pub struct Vlan {
    pub id: Id,
    pub fabric: Id,
    pub vid: u16,
    pub name: Option<String>,
    pub mtu: u32,
    pub space: Option<Id>,
    pub dhcp_on: bool,
    pub primary_rack: Option<String>,
    pub secondary_rack: Option<String>,
    pub relay: Option<Id>,
}
row!(Vlan, "VLAN", |vlan| vec![Key::Parent(vlan.fabric)]);

#[derive(Clone, Default)]
pub struct Space {
    pub id: Id,
    pub name: String,
    pub description: String,
}
row!(Space, "Space", |space| vec![Key::Name(space.name.clone())]);

#[derive(Clone)]
pub struct Subnet {
    pub id: Id,
    pub name: String,
    pub description: String,
    pub cidr: IpNet,
    pub vlan: Id,
    pub gateway: Option<IpAddr>,
    pub dns_servers: Vec<IpAddr>,
    pub rdns_mode: u8,
    pub allow_dns: bool,
    pub allow_proxy: bool,
    pub active_discovery: bool,
    pub managed: bool,
    pub disabled_boot_architectures: Vec<String>,
}
row!(Subnet, "Subnet", |subnet| vec![Key::Name(subnet.name.clone()), Key::Vlan(subnet.vlan)]);

impl Subnet {
    pub fn new(id: Id, cidr: IpNet, vlan: Id) -> Self {
        Self {
            id,
            name: cidr.to_string(),
            description: String::new(),
            cidr,
            vlan,
            gateway: None,
            dns_servers: Vec::new(),
            rdns_mode: 2,
            allow_dns: true,
            allow_proxy: true,
            active_discovery: false,
            managed: true,
            disabled_boot_architectures: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum RangeKind {
    Dynamic,
    Reserved,
}

impl RangeKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone)]
pub struct IpRange {
    pub id: Id,
    pub subnet: Id,
    pub kind: RangeKind,
    pub start: IpAddr,
    pub end: IpAddr,
    pub comment: String,
    pub user: User,
}
row!(IpRange, "IPRange", |range| vec![Key::Parent(range.subnet)]);

#[derive(Clone)]
pub struct StaticRoute {
    pub id: Id,
    pub source: Id,
    pub destination: Id,
    pub gateway: IpAddr,
    pub metric: u32,
}
row!(StaticRoute, "StaticRoute");

/// A user-reserved address, made by `ipaddresses/?op=reserve` or by a DNS resource.
#[derive(Clone)]
pub struct Reservation {
    pub id: Id,
    pub ip: IpAddr,
    pub subnet: Option<Id>,
    pub owner: User,
    /// The interface of unknown type that holds it, if a MAC was given.
    pub interface: Option<super::Interface>,
    pub created: SystemTime,
}
row!(Reservation, "StaticIPAddress", |reservation| vec![Key::Ip(reservation.ip)]);

/// A DHCP reservation, from MAAS 3.6 on.
#[derive(Clone)]
pub struct ReservedIp {
    pub id: Id,
    pub ip: IpAddr,
    pub subnet: Id,
    pub mac: String,
    pub comment: String,
}
row!(ReservedIp, "ReservedIP", |reserved| vec![Key::Ip(reserved.ip)]);
