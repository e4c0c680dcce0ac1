//! A Terraform provider for Canonical MAAS.
//!
//! Imports point one way: the types use [`fleet`], which uses [`maas`]; and the types use
//! [`plugin`], which uses neither.

mod actions;
mod data_sources;
pub mod fleet;
mod functions;
pub mod install;
pub mod maas;
pub mod plugin;
mod prelude;
pub mod provider;
mod resources;
