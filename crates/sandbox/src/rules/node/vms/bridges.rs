//! The bridges that a machine gets when it is deployed as a VM host. Its release removes them.

use serde_json::{Map, Value};

use crate::rules::prelude::*;

/// The longest name that Linux gives an interface.
const LONGEST_NAME: usize = 15;

/// MAAS shortens a name that is still too long after this with a hash, and the sandbox with an id.
fn name_for(parent: &Interface) -> String {
    let name = &parent.name;
    let candidates =
        [format!("br-{name}"), format!("b-{}", name.strip_prefix("en").unwrap_or(name))];
    candidates
        .into_iter()
        .find(|it| it.len() <= LONGEST_NAME)
        .unwrap_or_else(|| format!("b-{:06x}", parent.id))
}

/// Moves the links of each configured interface to a new bridge on it.
pub fn add(ids: &mut Sequences, node: &mut Node) {
    let mut bridges = Vec::new();
    for parent in node.interfaces.iter_mut().filter(|it| it.kind != InterfaceKind::Bridge) {
        if parent.links.iter().all(|link| link.mode == LinkMode::LinkUp) {
            continue;
        }
        let options = [
            ("bridge_type", Value::from("standard")),
            ("bridge_stp", false.into()),
            ("bridge_fd", 15.into()),
        ];
        bridges.push(Interface {
            kind: InterfaceKind::Bridge,
            vlan: parent.vlan,
            parents: vec![parent.id],
            links: std::mem::take(&mut parent.links),
            mtu: parent.mtu,
            options: Map::from_iter(options.map(|(key, value)| (key.into(), value))),
            acquired: true,
            ..Interface::physical(ids.interfaces.next(), name_for(parent), parent.mac.clone())
        });
    }
    node.interfaces.extend(bridges);
}
