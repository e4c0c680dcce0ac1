use crate::prelude::*;
use crate::shared::interfaces::references::{Interface, Tag};
use crate::shared::interfaces::{Edit, Nic, lifecycle, listing};

/// A bridge on one interface of a machine.
///
/// The parent is moved onto the bridge's VLAN, and loses its links. That is refused while one of
/// those links has an address. MAAS deletes a bridge made on an Allocated machine when it is released.
/// Destroy is refused while the bridge has links. It gives the parent its VLAN, MTU and links back,
/// if the machine is New or Ready.
#[derive(Resource)]
#[tf(name = "interface_bridge", alias = "network_interface_bridge", subcategory = "Interfaces")]
#[tf(reads = Nic, writes = api::InterfaceParams, waits, resumable)]
pub struct Bridge {
    /// Assigned by MAAS.
    #[tf(identity, from = Id(it.interface.id))]
    id: Computed<Id<InterfaceId>>,
    /// The machine, by system id, hostname, FQDN or MAC.
    #[tf(replace, identity, key, pins, from = it.host.reference::<to::Machine>())]
    machine: Ref<to::Machine>,
    /// Name of the bridge. A new one is named `br-` and its parent's name if unset.
    #[tf(update, key, names = Interface, from = it.interface.name)]
    name: Option<InterfaceName>,
    /// The NIC, bond or VLAN interface under it, by name, MAC or id. A new bridge needs one.
    #[tf(update, from = it.parents().pop())]
    parent: Option<Ref<Interface>>,
    /// Database id of the untagged VLAN. A new bridge takes its parent's if unset.
    #[tf(update, from = VlanOrNone(it.interface.vlan_id()))]
    vlan: Option<VlanOrNone>,
    /// MAAS takes the parent's if unset.
    #[tf(update, follows(parent), from = it.interface.mac_address)]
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
    /// A Linux bridge, or one of Open vSwitch.
    #[tf(update, one_of = ["standard", "ovs"], from = it.interface.params.bridge_type)]
    bridge_type: Option<String>,
    /// Whether the bridge runs the spanning tree protocol.
    #[tf(update, from = it.interface.params.bridge_stp)]
    bridge_stp: Option<bool>,
    /// Forwarding delay in seconds.
    #[tf(update, range = 0..=2_147_483_647, from = it.interface.params.bridge_fd)]
    bridge_fd: Option<i64>,
}

impl Bridge {
    /// The configured parents, if they are known, and whether they change.
    fn parents_in(plan: &Plan<Self>) -> (Option<Vec<Ref<Interface>>>, bool) {
        let parent = Vec::from_iter(plan.config.get(Self::PARENT));
        (plan.config.is_known(Self::PARENT).then_some(parent), plan.has(Self::PARENT))
    }

    fn edit(&self) -> Edit {
        Edit {
            kind: InterfaceKind::Bridge,
            params: self.params(),
            parents: Vec::from_iter(self.parent.clone()),
            ..Edit::default()
        }
    }
}

impl Lifecycle<Maas> for Bridge {
    lifecycle::virtual_interface!(InterfaceKind::Bridge);
}

listing::list_kind!(Bridge, InterfaceKind::Bridge);
