//! Saving and deleting a node, with the effects on DNS, fabrics and the event log.

use super::{dns, fabrics};
use crate::rules::prelude::*;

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
    node.host.was_reached &= node.power.has_bmc();
    let old_links = world.nodes.get(node.id).into_iter().flat_map(Node::links);
    let lost = old_links.filter_map(|link| Some((link.id, link.ip?)));
    let lost: Vec<_> = lost.filter(|(_, ip)| !node.addresses().any(|kept| kept == *ip)).collect();
    for (link, ip) in lost {
        if node.links().any(|kept| kept.id == link) {
            dns::drop_address(world, ip);
        } else {
            dns::address_deleted(world, ip);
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
    if node.vm.as_ref().is_some_and(|vm| vm.is_dynamic && vm.is_released) {
        remove(world, &node);
    }
    node
}

/// Deletes a node in any status, without a power action or a wipe. A VM is destroyed, if its
/// hypervisor answers.
pub fn remove(world: &mut World, node: &Node) {
    remove_children(world, node.id);
    world.snippets.remove_where(|snippet| snippet.node == Some(node.id));
    if let Some(guest) = node.vm.as_ref().and_then(|vm| world.guests.get(vm.guest))
        && world.hypervisors.get(guest.hypervisor).is_some_and(|it| it.reachable)
    {
        world.guests.remove(guest.id);
    }
    for ip in node.addresses() {
        dns::address_deleted(world, ip);
    }
    world.nodes.remove(node.id);
}

pub fn remove_children(world: &mut World, parent: Id) {
    // Each child is removed before its own children are, so that a cycle of parents cannot recurse
    // for ever.
    while let Some(child) = { world.nodes.with(Key::Parent(parent)).next().cloned() } {
        world.nodes.remove(child.id);
        remove(world, &child);
    }
}
