//! The interfaces and links that a node has.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use ipnet::IpNet;
use types::{FabricId, InterfaceId, InterfaceKind, LinkId, LinkMode, SubnetId, VlanId};

use super::Options;

/// How the name of a placeholder NIC begins. A number follows.
pub(super) const PLACEHOLDER_PREFIX: &str = "tf-keep-";

/// Names an interface, whether or not MAAS has made it yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handle {
    Existing(InterfaceId),
    /// The number only has to be unique within one [`Wanted`](super::Wanted).
    New(usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// Oldest first.
    pub interfaces: Vec<Interface>,
    /// False if [`Link::is_gateway`] was not read, which takes a far costlier request.
    pub knows_gateways: bool,
    /// On an Allocated machine, a new bridge takes over the VLAN and the links of its parent.
    pub is_allocated: bool,
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub handle: Handle,
    pub kind: InterfaceKind,
    pub name: String,
    pub mac: String,
    /// `None` is disconnected.
    pub vlan: Option<VlanId>,
    /// The interfaces that it is built on.
    pub parents: BTreeSet<Handle>,
    /// The MTU that is set on the interface itself, or 0.
    pub mtu: i64,
    pub tags: Vec<String>,
    pub link_connected: bool,
    pub link_speed: i64,
    pub options: Options,
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// `None` for a link that a simulated step has made.
    pub id: Option<LinkId>,
    pub mode: LinkMode,
    pub subnet: Option<SubnetId>,
    /// An AUTO link has one only while the machine is deployed.
    pub address: Option<IpAddr>,
    /// Whether it was chosen as the default gateway of its address family.
    pub is_gateway: bool,
}

/// What is known of MAAS's VLANs and subnets. A rule about one that is missing is left to MAAS.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    pub vlans: BTreeMap<VlanId, Vlan>,
    pub subnets: BTreeMap<SubnetId, Subnet>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Vlan {
    /// 0 for the untagged VLAN.
    pub vid: i64,
    pub fabric: FabricId,
    pub fabric_name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Subnet {
    pub cidr: IpNet,
    pub vlan: VlanId,
    pub has_gateway: bool,
}

/// Whether this is a NIC that a plan adds for its own duration. One outlasts only a killed run.
pub fn is_placeholder(name: &str, mac: &str) -> bool {
    let number = name.strip_prefix(PLACEHOLDER_PREFIX);
    number.is_some_and(|number| number.parse::<u64>().is_ok()) && mac.starts_with("02:")
}

impl Handle {
    pub fn id(self) -> Option<InterfaceId> {
        match self {
            Self::Existing(id) => Some(id),
            Self::New(_) => None,
        }
    }
}

impl From<InterfaceId> for Handle {
    fn from(id: InterfaceId) -> Self {
        Self::Existing(id)
    }
}

impl Interface {
    /// An interface without a name, a VLAN or any setting.
    pub fn blank(handle: Handle, kind: InterfaceKind) -> Self {
        Self {
            handle,
            kind,
            name: String::new(),
            mac: String::new(),
            vlan: None,
            parents: BTreeSet::new(),
            mtu: 0,
            tags: Vec::new(),
            link_connected: false,
            link_speed: 0,
            options: Options::default(),
            links: Vec::new(),
        }
    }

    /// Whether it is a bond or a bridge, which takes its parents' links away and sets their VLAN.
    pub fn is_master(&self) -> bool {
        matches!(self.kind, InterfaceKind::Bond | InterfaceKind::Bridge)
    }

    pub fn is_placeholder(&self) -> bool {
        is_placeholder(&self.name, &self.mac)
    }

    /// The links without LINK_UP, which MAAS adds and drops by itself.
    pub fn real_links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| link.mode != LinkMode::LinkUp)
    }
}

impl Link {
    /// Its address, unless that is only a DHCP lease.
    pub fn assigned(&self) -> Option<IpAddr> {
        self.address.filter(|_| matches!(self.mode, LinkMode::Static | LinkMode::Auto))
    }
}

impl Layout {
    pub fn get(&self, handle: impl Into<Handle>) -> Option<&Interface> {
        let handle = handle.into();
        self.interfaces.iter().find(|one| one.handle == handle)
    }

    pub(super) fn get_mut(&mut self, handle: Handle) -> Option<&mut Interface> {
        self.interfaces.iter_mut().find(|one| one.handle == handle)
    }

    pub fn named(&self, name: &str) -> Option<&Interface> {
        self.interfaces.iter().find(|one| one.name == name)
    }

    /// Oldest first.
    pub fn parents<'a>(&'a self, of: &'a Interface) -> impl Iterator<Item = &'a Interface> {
        self.interfaces.iter().filter(|one| of.parents.contains(&one.handle))
    }

    /// The interfaces that are built directly on this one.
    pub fn children(&self, of: Handle) -> impl Iterator<Item = &Interface> {
        self.interfaces.iter().filter(move |one| one.parents.contains(&of))
    }

    /// The bond or bridge that the interface is part of.
    pub fn master(&self, of: Handle) -> Option<&Interface> {
        self.interfaces.iter().find(|one| one.is_master() && one.parents.contains(&of))
    }

    pub fn links(&self) -> impl Iterator<Item = (&Interface, &Link)> {
        self.interfaces.iter().flat_map(|one| one.links.iter().map(move |link| (one, link)))
    }

    /// The placeholder NICs that nothing is built on.
    pub fn idle_placeholders(&self) -> impl Iterator<Item = &Interface> {
        let is_idle = |one: &Interface| self.children(one.handle).next().is_none();
        self.interfaces.iter().filter(move |one| one.is_placeholder() && is_idle(one))
    }

    /// `PREFIX0`, `PREFIX1` and so on, without the names that are in use.
    pub fn free_names<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = String> {
        let names = (0_u64..).map(move |number| format!("{prefix}{number}"));
        names.filter(|name| self.named(name).is_none())
    }
}

impl Site {
    pub fn extend(&mut self, other: &Self) {
        self.vlans.extend(other.vlans.clone());
        self.subnets.extend(other.subnets.clone());
    }

    pub(super) fn vlan(&self, id: Option<VlanId>) -> Option<&Vlan> {
        self.vlans.get(&id?)
    }

    pub(super) fn subnet(&self, id: Option<SubnetId>) -> Option<&Subnet> {
        self.subnets.get(&id?)
    }

    pub(super) fn fabric(&self, vlan: Option<VlanId>) -> Option<FabricId> {
        self.vlan(vlan).map(|vlan| vlan.fabric)
    }

    pub(super) fn has_subnet_on(&self, fabric: FabricId) -> bool {
        self.subnets.values().any(|subnet| self.fabric(Some(subnet.vlan)) == Some(fabric))
    }

    /// False only if one subnet is known to be IPv4 and the other IPv6.
    pub fn may_share_family(&self, one: Option<SubnetId>, other: Option<SubnetId>) -> bool {
        let is_ipv6 = |id| self.subnet(id).map(|subnet| subnet.cidr.addr().is_ipv6());
        is_ipv6(one).zip(is_ipv6(other)).is_none_or(|(one, other)| one == other)
    }

    /// Names a link in a message, as in `AUTO on 192.0.2.0/24`.
    pub(super) fn describe(&self, link: &Link) -> String {
        let subnet = self.subnet(link.subnet).map(|subnet| subnet.cidr.to_string());
        let mode = link.mode.upper_case();
        format!("{mode} on {}", subnet.as_deref().unwrap_or("no subnet"))
    }
}
