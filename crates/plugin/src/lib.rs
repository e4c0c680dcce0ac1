//! The Terraform plugin protocol and the one engine behind every type. Knows nothing of MAAS.
//!
//! A provider declares its types as structs (see [`model`]), implements [`Lifecycle`] or one of
//! its siblings for each, lists them in a [`Registry`] and hands that to [`serve`].

// Nearly every value here comes from a server, the CLI or a user, so none may cause a panic.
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

// The derives name this crate as its users do.
extern crate self as plugin;

mod context;
mod destroys;
mod diagnostic;
mod engine;
mod foresight;
mod kinds;
pub mod model;
pub mod ownership;
mod registry;
mod resource;
pub mod schema;
mod server;
mod value;
mod wire;

pub use context::{Backend, Context, Earlier, TargetState};
pub use diagnostic::{At, Diagnostic, Result, import_block};
pub use engine::{Bearer, Memo};
pub use foresight::Fate;
pub use kinds::{Action, DataSource, Ephemeral, Function, Generated, Listed, Provider};
pub use maas_derive::{Model, Resource};
pub use registry::Registry;
pub use resource::{Change, Existing, Lifecycle, Plan};
pub use server::{Launch, cli_is_gone, serve};
pub use value::{Object, ResolvedRef, ToValue, Type, Value};
