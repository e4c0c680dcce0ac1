//! A Terraform provider for Canonical MAAS.

pub mod fleet;
pub mod maas;
pub mod plugin;
