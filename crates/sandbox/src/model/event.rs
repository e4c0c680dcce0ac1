//! The event log.

use std::time::SystemTime;

use super::table::row;
use super::{Id, Key, User};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Level {
    Audit,
    Debug,
    Info,
    Warning,
    Error,
    Critical,
}

impl Level {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The node of an event that is about MAAS itself.
pub const NO_NODE: Id = 0;

#[derive(Clone)]
pub struct Event {
    pub id: Id,
    pub node: Id,
    pub level: Level,
    pub kind: &'static str,
    pub description: String,
    pub user: Option<User>,
    pub created: SystemTime,
}
row!(Event, "Event", |event| vec![Key::Parent(event.node)]);
