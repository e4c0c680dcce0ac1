//! The resources, grouped by subject.

mod devices;
pub mod dns;
pub mod instance;
pub mod interfaces;
pub mod inventory;
mod machine;
mod machine_lock;
pub mod network;
mod power;

pub mod storage;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<machine::Machine>().list::<machine::Machine>();
    registry.resource::<machine_lock::Lock>();
    registry.resource::<power::Power>();
    network::register(registry);
    storage::register(registry);
    devices::register(registry);
    interfaces::register(registry);
    inventory::register(registry);
    instance::register(registry);
    dns::register(registry);
}
