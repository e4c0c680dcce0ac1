//! The resources, grouped by subject.

pub mod common;
mod network;

pub fn register(registry: &mut crate::prelude::Registry) {
    network::register(registry);
}
