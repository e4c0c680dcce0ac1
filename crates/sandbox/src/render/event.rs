//! The event log.

use serde_json::Value;

use super::{API_ROOT, Render, event_time};
use crate::model::*;
use crate::rules::node::events::Page;

impl Render for Event {
    fn render(&self, world: &World) -> Value {
        let node = world.nodes.get(self.node);
        object! {
            "id": self.id,
            "node": node.map(|node| &*node.system_id),
            "hostname": node.map(|node| &*node.hostname),
            "username": self.user.map_or("unknown", User::name),
            "level": self.level.name(),
            "created": event_time(self.created),
            "type": self.kind,
            "description": &*self.description,
        }
    }
}

impl Render for Page {
    fn render(&self, world: &World) -> Value {
        let link = |key: &str, event: Option<&Event>| {
            event.map(|event| format!("{API_ROOT}events/?{}&{key}={}", self.query, event.id))
        };
        object! {
            "count": self.events.len(),
            "events": self.events.render(world),
            "next_uri": link("after", self.events.first()),
            "prev_uri": link("before", self.events.last()),
        }
    }
}
