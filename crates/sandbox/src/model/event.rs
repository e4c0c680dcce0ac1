//! The event log.

use std::time::SystemTime;

use super::table::row;
use super::{Id, Key, User};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Audit,
    Debug,
    Info,
    Warning,
    Error,
    Critical,
}

impl Level {
    pub const ALL: [Self; 6] =
        [Self::Audit, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Critical];

    pub fn name(self) -> &'static str {
        match self {
            Self::Audit => "AUDIT",
            Self::Debug => "DEBUG",
            Self::Info => "INFO",
            Self::Warning => "WARNING",
            Self::Error => "ERROR",
            Self::Critical => "CRITICAL",
        }
    }
}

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
