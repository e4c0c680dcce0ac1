use crate::prelude::*;
use crate::shared::interfaces::references::{Interface, Tag};
use crate::shared::interfaces::{Edit, Nic, lifecycle, listing};

/// A bond of a machine's physical NICs.
///
/// The members are moved onto the bond's VLAN, and lose their links. That is refused while one of
/// those links has an address. Set `vlan` and `mtu` here, not on the members as well. Destroy
/// is refused while the bond has links. It gives the members their VLAN, MTU and links back, if
/// the machine is New or Ready.
#[derive(Resource)]
#[tf(name = "interface_bond", alias = "network_interface_bond", subcategory = "Interfaces")]
#[tf(reads = Nic, writes = api::InterfaceParams, waits, resumable)]
pub struct Bond {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.interface.id))]
    id: Computed<Id<InterfaceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = it.host.reference::<to::Machine>())]
    machine: Ref<to::Machine>,
    /// Name of the bond, such as `bond0`.
    #[tf(update, key, names = Interface, from = it.interface.name)]
    name: InterfaceName,
    /// The members, each by name, MAC or id.
    #[tf(update, from = it.parents())]
    parents: Set<Ref<Interface>>,
    /// Database id of the untagged VLAN, or 0 for none. A new bond takes its members' if unset.
    #[tf(update, from = VlanOrNone(it.interface.vlan_id()))]
    vlan: Option<VlanOrNone>,
    /// Addresses that the machine may be moving from. A change of `vlan` unlinks those instead of
    /// being refused, if the interface has no other and at most one of each family. The plan warns
    /// of each. This does not count for a takeover.
    #[tf(write_only)]
    supersedes: Option<Vec<Ip>>,
    /// MAAS takes that of the oldest member if unset.
    #[tf(update, follows(parents), from = it.interface.mac_address)]
    mac_address: Option<Mac>,
    /// Largest packet in bytes. 0 leaves it to the VLAN. MAAS raises the MTU of the interfaces
    /// under this one to match, and lowers that of those on top of it.
    #[tf(update, range = 552..=65535, clearable, from = it.mtu())]
    mtu: Option<i64>,
    /// All the tags of the interface. `[]` removes them.
    #[tf(update, from = it.interface.tags)]
    tags: Option<Set<Tag>>,
    /// Whether to accept IPv6 router advertisements.
    #[tf(update, from = it.interface.params.accept_ra)]
    accept_ra: Option<bool>,
    /// Speed of the link in Mbit/s. Setting one marks the link as connected.
    #[tf(update, range = 0..=100_000_000, follows(link_connected), from = it.interface.link_speed)]
    link_speed: Option<i64>,
    /// Whether MAAS takes the link to be up.
    #[tf(update, follows(link_speed), from = it.interface.link_connected)]
    link_connected: Option<bool>,
    /// How the members share the traffic. MAAS starts with `balance-rr`.
    #[tf(update, from = it.interface.params.bond_mode)]
    #[tf(one_of = [
        "balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb",
        "balance-alb"
    ])]
    bond_mode: Option<String>,
    /// How often the partner is asked for LACP packets in `802.3ad` mode.
    #[tf(update, one_of = ["fast", "slow"], from = it.interface.params.bond_lacp_rate)]
    bond_lacp_rate: Option<String>,
    /// Which headers choose the member for a packet.
    #[tf(update, from = it.interface.params.bond_xmit_hash_policy)]
    #[tf(one_of = ["layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4"])]
    bond_xmit_hash_policy: Option<String>,
    /// Milliseconds between checks of the links.
    #[tf(update, range = 0..=2_147_483_647, from = it.interface.params.bond_miimon)]
    bond_miimon: Option<i64>,
    /// Milliseconds before a member whose link is back is used.
    #[tf(update, range = 0..=2_147_483_647, from = it.interface.params.bond_updelay)]
    bond_updelay: Option<i64>,
    /// Milliseconds before a member whose link is down is dropped.
    #[tf(update, range = 0..=2_147_483_647, from = it.interface.params.bond_downdelay)]
    bond_downdelay: Option<i64>,
    /// How many times peers are told of a failover.
    #[tf(update, range = 0..=255, from = it.interface.params.bond_num_grat_arp)]
    bond_num_grat_arp: Option<i64>,
}

impl Bond {
    /// The configured parents, if they are known, and whether they change.
    fn parents_in(plan: &Plan<Self>) -> (Option<Vec<Ref<Interface>>>, bool) {
        (plan.config.get(Self::PARENTS).map(|all| all.to_vec()), plan.has(Self::PARENTS))
    }

    fn edit(&self) -> Edit {
        Edit {
            kind: InterfaceKind::Bond,
            params: self.params(),
            parents: self.parents.to_vec(),
            supersedes: self.supersedes.iter().flatten().filter_map(Ip::address).collect(),
            ..Edit::default()
        }
    }
}

impl Lifecycle<Maas> for Bond {
    fn validate(config: &Draft<Self>) -> Result<()> {
        if config.get(Self::PARENTS).is_some_and(|parents| parents.is_empty()) {
            let detail = "Name at least one physical NIC.";
            return Err(Diagnostic::error("A bond needs members", detail).at(Self::PARENTS));
        }
        lifecycle::validate_speed(config.get(Self::LINK_SPEED), config.get(Self::LINK_CONNECTED))
    }

    lifecycle::virtual_interface!(InterfaceKind::Bond);
}

listing::list_kind!(Bond, InterfaceKind::Bond);
