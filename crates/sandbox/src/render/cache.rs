//! Keeps each node's JSON, so that reading a large fleet costs little more than copying bytes.

use std::collections::HashMap;
use std::sync::Arc;

use super::Render;
use crate::model::{Id, Node, World};

#[derive(Default)]
pub struct NodeCache {
    revision: u64,
    /// A change to a node replaces its `Arc`, so the same pointer means the same node.
    texts: HashMap<Id, (Arc<Node>, String)>,
}

impl NodeCache {
    /// The JSON of a node of a world without uncommitted changes.
    pub fn text(&mut self, world: &World, id: Id) -> &str {
        if std::mem::replace(&mut self.revision, world.embedded_revision) != self.revision {
            self.texts.clear();
        }
        let Some(node) = world.nodes.shared(id) else { return "null" };
        if self.texts.get(&id).is_some_and(|(cached, _)| !Arc::ptr_eq(cached, node)) {
            self.texts.remove(&id);
        }
        &self.texts.entry(id).or_insert_with(|| (node.clone(), node.render(world).to_string())).1
    }
}
