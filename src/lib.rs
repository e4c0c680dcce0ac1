//! A Terraform provider for Canonical MAAS.
//!
//! This crate declares the provider block and the types, on top of `plugin` and `fleet`. Only what
//! the binary and the reference pages need is public, so that the compiler sees which code is dead.

// Nearly every value here comes from MAAS, the CLI or a user.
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

mod actions;
mod backend;
mod data_sources;
mod ephemerals;

mod functions;
mod install;

mod official_state;
mod prelude;
mod provider;
mod recovery;
mod released;
mod resources;
mod shared;

pub use install::install;
pub use plugin::{Launch, Type, schema, serve};
pub use provider::{ADDRESS, registry};
