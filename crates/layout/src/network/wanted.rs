//! What a caller wants of a node's network, and how much of the node is the caller's to change.

use std::collections::BTreeSet;
use std::net::IpAddr;

use types::{InterfaceId, InterfaceKind, LinkId, LinkMode, SubnetId, VlanId};

use super::{EditKind, Handle, Interface, Link, Site};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wanted {
    pub interfaces: Vec<WantedInterface>,
    /// The VLANs and subnets that it mentions, as far as the caller has read them.
    pub site: Site,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WantedInterface {
    pub handle: Handle,
    pub kind: InterfaceKind,
    pub fields: Fields,
    /// Each is met by a link in scope that fits, or else by a new one.
    pub links: Vec<WantedLink>,
}

/// The fields of an interface. `None` leaves a field as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields {
    pub name: Option<String>,
    pub mac: Option<String>,
    /// `Some(None)` disconnects.
    pub vlan: Option<Option<VlanId>>,
    pub parents: Option<BTreeSet<Handle>>,
    /// 0 leaves the MTU to the VLAN.
    pub mtu: Option<i64>,
    pub tags: Option<Vec<String>>,
    pub link_connected: Option<bool>,
    pub link_speed: Option<i64>,
    pub options: Options,
}

macro_rules! options {
    ($($name:ident: $type:ty,)*) => {
        /// The settings that affect no other interface. MAAS cannot unset them.
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct Options {
            $(
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $name: Option<$type>,
            )*
        }

        impl Options {
            fn drop_same(&mut self, held: &Self) {
                $(self.$name.take_if(|wanted| Some(&*wanted) == held.$name.as_ref());)*
            }

            pub(super) fn overwrite(&mut self, with: &Self) {
                $(self.$name = with.$name.clone().or(self.$name.take());)*
            }
        }
    };
}

options! {
    accept_ra: bool,
    bond_mode: String,
    bond_miimon: i64,
    bond_updelay: i64,
    bond_downdelay: i64,
    bond_num_grat_arp: i64,
    bond_lacp_rate: String,
    bond_xmit_hash_policy: String,
    bridge_type: String,
    bridge_stp: bool,
    bridge_fd: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WantedLink {
    pub mode: LinkMode,
    /// DHCP and LINK_UP need none.
    pub subnet: Option<SubnetId>,
    /// For a STATIC link. MAAS picks one if it is `None`.
    pub address: Option<IpAddr>,
    /// Whether it is the default gateway of its address family. `None` leaves that as it is.
    pub is_gateway: Option<bool>,
}

/// What the caller owns. An owned interface or link that is not wanted is removed.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    /// Every bond, VLAN interface and bridge, and the links of each wanted interface. Other NICs
    /// keep their names, VLANs and links.
    ///
    /// A [`Handle::New`] stands for an existing interface where one fits, and a VLAN that is not
    /// given follows from the interface's subnets or its parents.
    Whole,
    Parts(Parts),
}

/// What one resource owns, beside the fields that it sets.
///
/// A plan may take along the links of others, if they hold no address and are not `claimed`. That
/// is how a bond displaces the AUTO link that commissioning leaves on a NIC.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    pub interfaces: BTreeSet<InterfaceId>,
    pub links: BTreeSet<LinkId>,
    /// The links that other resources manage.
    pub claimed: BTreeSet<LinkId>,
    /// The links that their resources have given up. Any other blocks the delete of its interface.
    pub abandoned: BTreeSet<LinkId>,
    /// Whether old links go before new ones come. Otherwise they go last where MAAS allows both, so
    /// that a failure loses nothing.
    pub unlinks_first: bool,
    /// Whether the parent of a bridge may get a link. MAAS accepts one, and drops it with the next
    /// change of either.
    pub links_under_bridges: bool,
}

impl Wanted {
    /// The entry for an interface that exists. A new entry asks for no change.
    pub fn entry(&mut self, interface: &Interface, edit: impl FnOnce(&mut WantedInterface)) {
        match self.interfaces.iter_mut().find(|one| one.handle == interface.handle) {
            Some(entry) => edit(entry),
            None => {
                let mut entry = WantedInterface::new(interface.handle, interface.kind);
                edit(&mut entry);
                self.interfaces.push(entry);
            }
        }
    }

    pub(super) fn get(&self, handle: Handle) -> Option<&WantedInterface> {
        self.interfaces.iter().find(|one| one.handle == handle)
    }
}

impl WantedInterface {
    pub fn new(handle: Handle, kind: InterfaceKind) -> Self {
        Self { handle, kind, fields: Fields::default(), links: Vec::new() }
    }
}

impl Fields {
    /// These fields without the values that `held` has already.
    pub(super) fn differing_from(mut self, held: &Interface) -> Self {
        self.name.take_if(|name| *name == held.name);
        self.mac.take_if(|mac| *mac == held.mac);
        self.vlan.take_if(|vlan| *vlan == held.vlan);
        self.parents.take_if(|parents| *parents == held.parents);
        self.mtu.take_if(|mtu| *mtu == held.mtu);
        self.tags.take_if(|tags| BTreeSet::from_iter(&*tags) == BTreeSet::from_iter(&held.tags));
        self.link_connected.take_if(|connected| *connected == held.link_connected);
        self.link_speed.take_if(|speed| *speed == held.link_speed);
        self.options.drop_same(&held.options);
        self
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// What setting these fields asks of a Deployed machine. Tags have operations of their own.
    pub(super) fn edit_kind(&self) -> EditKind {
        let is_direct = self.vlan.is_none()
            && self.parents.is_none()
            && self.mtu.is_none()
            && self.options == Options::default();
        if is_direct { EditKind::Direct } else { EditKind::NeedsWindow }
    }
}

impl WantedLink {
    /// A link like this one, whether or not that is a default gateway.
    pub fn like(link: &Link) -> Self {
        let address = link.address.filter(|_| link.mode == LinkMode::Static);
        Self { mode: link.mode, subnet: link.subnet, address, is_gateway: None }
    }

    pub fn fits(&self, link: &Link) -> bool {
        self.mode == link.mode
            && (self.subnet.is_none() || self.subnet == link.subnet)
            && (self.address.is_none() || self.address == link.address)
    }
}
