//! The resources, grouped by subject.

pub mod common;
pub mod interfaces;
mod network;

pub fn register(registry: &mut crate::prelude::Registry) {
    network::register(registry);
    interfaces::register(registry);
}
