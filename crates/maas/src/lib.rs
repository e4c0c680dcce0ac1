//! A typed client for the MAAS API v2. Knows nothing of Terraform.
//!
//! Each call rides out transient faults by itself, so callers never retry. A write whose reply is
//! lost is settled by looking for its effect, and fails with [`Error::Unclear`] only when that
//! cannot decide it.
//!
//! In the `...Params` structs `None` is never sent, and an empty value (`""`, `[]`, or 0 for an
//! MTU or a TTL) clears. `Some(None)` clears a reference.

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

mod addresses;
mod capabilities;
mod client;
mod config;
mod decode;
mod endpoints;
mod error;
mod retry;
mod seal;
#[cfg(test)]
mod tests;
mod transport;

pub use addresses::{is_malformed_ipv4, parse_cidr, parse_mac};
pub use capabilities::{Capabilities, Feature};
pub use client::{Client, Gate, WriteKey};
pub use config::{Config, normalize_url};
pub use endpoints::*;
pub use error::{Error, FieldError, Result, Setting};
pub use seal::Sealed;
pub use transport::Written;
pub use types::*;

/// A panic in one call must not fail the calls that come after it.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
