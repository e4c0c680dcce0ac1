//! Pure planners for a machine's network and storage.
//!
//! Each takes what MAAS has and what is wanted, and gives the steps from one to the other, or a
//! refusal. Nothing here does I/O: the fleet reads the machine and runs the steps.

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

pub mod netplan;
pub mod network;
pub mod storage;
