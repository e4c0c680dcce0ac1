//! The resources, grouped by subject.

mod devices;
mod dns;
pub mod instance;
pub mod interfaces;
pub mod inventory;
pub mod machines;
mod network;
pub mod recovery;
pub mod released;
pub mod storage;

pub fn register(registry: &mut crate::prelude::Registry) {
    machines::register(registry);
    network::register(registry);
    storage::register(registry);
    devices::register(registry);
    interfaces::register(registry);
    inventory::register(registry);
    instance::register(registry);
    dns::register(registry);
}
