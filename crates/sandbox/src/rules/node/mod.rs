//! Machines, devices and racks: who may touch one, and what saving or deleting one sets off.

pub mod allocation;
pub mod deployment;
pub mod devices;
pub mod drivers;
pub mod events;
pub mod filters;
pub mod gateways;
pub mod hardware;
mod identity;
pub mod interface_form;
pub mod interfaces;
pub mod links;
pub mod machines;
pub mod power;
pub mod power_settings;
pub mod release;
pub mod rescue;
pub mod scripts;

use super::dns;
use super::network::fabrics;
use super::prelude::*;

/// Nodes to show as they are stored. A [`Node`] itself is shown as it was when the rule took its
/// copy, which for many actions is before their effect.
pub enum Stored {
    One(Id),
    List(Vec<Id>),
}

#[derive(Clone, Copy)]
pub enum Permission {
    View,
    /// The owner or an admin, or anyone if it has no owner. Not while locked.
    Edit,
    /// Not while locked.
    Admin,
    AdminRead,
}

impl Permission {
    pub fn allows(self, user: User, node: &Node) -> bool {
        let is_admin = user == User::Admin;
        let has_access = is_admin || node.owner.is_none_or(|owner| owner == user);
        match self {
            Self::View => has_access,
            Self::Edit => has_access && !node.locked,
            Self::Admin => is_admin && !node.locked,
            Self::AdminRead => is_admin,
        }
    }
}

/// The node that the path names. `None` accepts any kind.
pub fn find<'a>(
    call: &'a Call,
    kind: Option<NodeKind>,
    permission: Permission,
) -> Result<&'a Node> {
    let node =
        call.world.node(call.arg(0)).filter(|node| kind.is_none_or(|kind| node.kind == kind));
    let node = node.ok_or_else(|| {
        Error::not_found(match kind {
            None => "Node",
            Some(NodeKind::Machine) => "Machine",
            Some(NodeKind::Device) => "Device",
            Some(NodeKind::Rack) => "RackController",
        })
    })?;
    if permission.allows(call.user, node) { Ok(node) } else { Err(Error::forbidden("")) }
}

/// A copy of the machine that the path names, to edit and [`save`].
pub fn machine(call: &Call, permission: Permission) -> Result<Node> {
    find(call, Some(NodeKind::Machine), permission).cloned()
}

pub fn read(call: &Call, kind: Option<NodeKind>) -> Result<Stored> {
    Ok(Stored::One(find(call, kind, Permission::View)?.id))
}

/// A node with an id, a system id and the defaults, not yet stored.
pub fn new(world: &mut World, kind: NodeKind) -> Node {
    const LETTERS: &[u8] = b"abcdefghkmnpqrstwxy34678";
    let system_id = loop {
        let letters = (0..6).filter_map(|_| world.random.choice(LETTERS));
        let candidate: String = letters.map(|letter| char::from(*letter)).collect();
        if world.node(&candidate).is_none() && !candidate.starts_with(|c: char| c.is_ascii_digit())
        {
            break candidate;
        }
    };
    let (id, domain) = (world.nodes.next_id(), world.default_domain());
    Node { id, system_id, kind, domain, zone: DEFAULT_ZONE, pool: DEFAULT_POOL, ..Node::default() }
}

/// Stores the node, with the consequences for DNS, fabrics and the event log.
pub fn save(world: &mut World, mut node: Node) -> Node {
    let old_links = world.nodes.get(node.id).into_iter().flat_map(Node::links);
    let lost = old_links.filter_map(|link| Some((link.id, link.ip?)));
    let lost: Vec<_> = lost.filter(|(_, ip)| !node.addresses().any(|kept| kept == *ip)).collect();
    for (link, ip) in lost {
        if node.links().any(|kept| kept.id == link) {
            dns::resources::drop_address(world, ip);
        } else {
            dns::resources::address_deleted(world, ip);
        }
    }
    for event in std::mem::take(&mut node.new_events) {
        let id = world.events.next_id();
        world.events.put(Event { id, ..event });
    }
    let vacated = std::mem::take(&mut node.vacated_vlans);
    let node = world.nodes.put(node);
    for vlan in vacated {
        fabrics::remove_if_abandoned(world, vlan);
    }
    node
}

/// Deletes a node in any status, without a power action or a wipe.
pub fn remove(world: &mut World, node: &Node) {
    remove_children(world, node.id);
    for ip in node.addresses() {
        dns::resources::address_deleted(world, ip);
    }
    world.nodes.remove(node.id);
}

fn remove_children(world: &mut World, parent: Id) {
    // Each leaves the table before its own children do, so a loop of parents ends.
    while let Some(child) = { world.nodes.with(Key::Parent(parent)).next().cloned() } {
        world.nodes.remove(child.id);
        remove(world, &child);
    }
}

/// How MAAS names an interface in a message.
pub fn describe_interface(node: &Node, interface: &Interface) -> String {
    format!("{} ({}) on {}", interface.name, interface.kind.name(), node.hostname)
}
