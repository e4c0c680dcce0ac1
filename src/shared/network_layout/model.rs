//! The four maps. Their doc comments are the reference for each key.

use std::collections::BTreeMap;

use super::address::Address;
use crate::prelude::*;
use crate::shared::interfaces::references::Tag;

/// A whole network. A key is the name that its interface gets.
#[derive(Model, Clone, Default)]
pub struct Network {
    /// The physical NICs. One that is not named here keeps its links.
    #[tf(dynamic, unset_is_empty)]
    pub ethernets: BTreeMap<String, Ethernet>,
    /// All the bonds.
    #[tf(dynamic, unset_is_empty)]
    pub bonds: BTreeMap<String, Bond>,
    /// All the VLAN interfaces.
    #[tf(dynamic, unset_is_empty)]
    pub vlans: BTreeMap<String, VlanInterface>,
    /// All the bridges.
    #[tf(dynamic, unset_is_empty)]
    pub bridges: BTreeMap<String, Bridge>,
}

#[derive(Model, Clone)]
pub struct Match {
    /// Its MAC. If MAAS lacks that and nothing else is asked for, the NIC that this key had gets it,
    /// or else a NIC is added.
    pub mac_address: Option<Mac>,
    /// Its name before the change. If no NIC has that any more, the key takes its place.
    pub name: Option<InterfaceName>,
    /// Whether the machine boots from it.
    pub boot: Option<bool>,
    /// A part of its vendor's name, in any letter case.
    pub vendor: Option<Text>,
    /// A part of its product name, in any letter case.
    pub product: Option<Text>,
    /// The least speed of the port in Mbit/s, whatever its link runs at.
    #[tf(range = 1..=100_000_000)]
    pub min_speed: Option<i64>,
    /// Tags that it has.
    pub tags: Option<Set<Tag>>,
    /// Picks among all that match, from 0, in MAC order.
    #[tf(range = 0..=65535)]
    pub index: Option<i64>,
}

/// Declares a kind of interface: its own fields, and then those that every kind has.
macro_rules! interface {
    ($name:ident { $($own:tt)* }) => {
        #[derive(Model, Clone)]
        pub struct $name {
            $($own)*
            /// All its static addresses, with or without a prefix length. Each finds its subnet.
            #[tf(unset_is_empty)]
            pub addresses: Set<Address>,
            /// The subnets, by CIDR, name or id, in which MAAS assigns it an address at deployment.
            #[tf(unset_is_empty)]
            pub auto: Set<Ref<to::Subnet>>,
            /// Whether it uses DHCP.
            #[tf(unset_is_empty)]
            pub dhcp: bool,
            /// Whether it has the default gateway, for each address family in which one of its subnets
            /// has a `gateway_ip`.
            #[tf(unset_is_empty)]
            pub default_gateway: bool,
            /// Largest packet in bytes. 0 leaves it to the VLAN. MAAS raises the MTU of the interfaces
            /// under this one to match.
            #[tf(range = 552..=65535, clearable)]
            pub mtu: Option<i64>,
            /// All its tags. `[]` removes them.
            pub tags: Option<Set<Tag>>,
            /// Whether to accept IPv6 router advertisements.
            pub accept_ra: Option<bool>,
            /// Its fabric, by name or id, where no address settles that.
            pub fabric: Option<Ref<to::Fabric>>,
            /// The VID of the VLAN that it is on, where no address settles that. 0 is the untagged one.
            #[tf(range = 0..=4094)]
            pub vid: Option<i64>,
        }
    };
}

interface!(Ethernet {
    /// Which NIC it is. All that is set must hold, for exactly one NIC unless there is an `index`. It
    /// is resolved once, and again only if it changes or that NIC goes. If unset, the NIC is the one
    /// that has the key as its name.
    #[tf(unread)]
    pub r#match: Option<Match>,
    /// Speed of the link in Mbit/s. Setting one marks the link as connected.
    #[tf(range = 0..=100_000_000)]
    pub link_speed: Option<i64>,
    /// Whether MAAS takes the link to be up.
    pub link_connected: Option<bool>,
});

interface!(Bond {
    /// Its members, as keys of `ethernets`.
    pub interfaces: Set<String>,
    /// How the members share the traffic. MAAS starts with `balance-rr`.
    #[tf(one_of = [
        "balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb",
        "balance-alb"
    ])]
    pub mode: Option<String>,
    /// How often the partner is asked for LACP packets in `802.3ad` mode.
    #[tf(one_of = ["fast", "slow"])]
    pub bond_lacp_rate: Option<String>,
    /// Which headers choose the member for a packet.
    #[tf(one_of = ["layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4"])]
    pub bond_xmit_hash_policy: Option<String>,
    /// Milliseconds between checks of the links.
    #[tf(range = 0..=2_147_483_647)]
    pub bond_miimon: Option<i64>,
    /// Milliseconds before a member whose link is back is used.
    #[tf(range = 0..=2_147_483_647)]
    pub bond_updelay: Option<i64>,
    /// Milliseconds before a member whose link is down is dropped.
    #[tf(range = 0..=2_147_483_647)]
    pub bond_downdelay: Option<i64>,
    /// How many times peers are told of a failover.
    #[tf(range = 0..=255)]
    pub bond_num_grat_arp: Option<i64>,
    /// MAAS takes that of the oldest member if unset.
    pub mac_address: Option<Mac>,
    /// Speed of the link in Mbit/s. Setting one marks the link as connected.
    #[tf(range = 0..=100_000_000)]
    pub link_speed: Option<i64>,
    /// Whether MAAS takes the link to be up.
    pub link_connected: Option<bool>,
});

interface!(VlanInterface {
    /// The key of the NIC, bond or bridge that carries it.
    #[tf(required)]
    pub link: Option<String>,
    /// Its VID.
    #[tf(required, range = 1..=4094)]
    pub id: Option<i64>,
});

interface!(Bridge {
    /// The key of the one NIC, bond or VLAN interface under it.
    pub interfaces: Set<String>,
    /// A Linux bridge, or one of Open vSwitch.
    #[tf(one_of = ["standard", "ovs"])]
    pub bridge_type: Option<String>,
    /// Whether it runs the spanning tree protocol.
    pub bridge_stp: Option<bool>,
    /// Forwarding delay in seconds.
    #[tf(range = 0..=2_147_483_647)]
    pub bridge_fd: Option<i64>,
    /// MAAS takes that of the interface under it if unset.
    pub mac_address: Option<Mac>,
});
