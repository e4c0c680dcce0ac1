//! The ids, kinds and statuses that the MAAS client and the planners share.

// Nearly every value here comes from MAAS, the CLI or a user, so none may cause a panic.
#![cfg_attr(
    not(test),
    warn(
        clippy::expect_used,
        clippy::indexing_slicing,
        clippy::panic,
        clippy::string_slice,
        clippy::unreachable,
        clippy::unwrap_used
    )
)]

mod ids;
mod interfaces;
mod status;
mod storage;

pub use ids::*;
pub use interfaces::{InterfaceKind, LinkMode};
pub use status::Status;
pub use storage::{BlockDeviceKind, CacheMode, RaidLevel};
