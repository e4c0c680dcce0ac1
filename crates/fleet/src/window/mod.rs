//! The edit window: how the interfaces of a Deployed machine are changed without touching the host.
//!
//! With its BMC detached, the machine goes through Testing to Broken, where MAAS takes edits, and
//! back. From Testing, `mark_broken` skips the release that it otherwise is. A tag is the lock
//! between runs and the marker for recovery, and a record keeps the BMC's settings meanwhile.

mod close;
mod lease;
mod marker;
mod open;
mod power;
mod recover;
mod shared;
mod table;

pub(super) use lease::WindowIntent;
pub(super) use marker::SAFE_SILENCE;
pub use marker::tag_name;
pub(super) use open::{excluding_others, open};
pub(super) use recover::{is_left, wait_or_recover};
pub(super) use shared::OpenWindow;

use maas::MANUAL;

/// How many machines a kill can catch out of Deployed.
pub(super) const MAX_OPEN: usize = 4;

/// The reason given to `mark_broken`, by which recovery knows the window's own work.
const REASON: &str = "Edit window of terraform-provider-maas; the host keeps running";
