//! The resources, grouped by subject.

mod device;
mod devices;
pub mod dns;
pub mod instance;
mod interface_bond;
mod interface_bridge;
mod interface_link;
mod interface_physical;
mod interface_vlan;
pub mod inventory;
mod machine;
mod machine_lock;
pub mod network;
mod network_interface_tag;
mod power;

pub mod storage;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<machine::Machine>().list::<machine::Machine>();
    registry.resource::<machine_lock::Lock>();
    registry.resource::<power::Power>();
    network::register(registry);
    storage::register(registry);
    devices::register(registry);
    registry.resource::<device::Device>();
    registry.resource::<interface_bond::Bond>().list::<interface_bond::Bond>();
    registry.resource::<interface_bridge::Bridge>().list::<interface_bridge::Bridge>();
    registry.resource::<interface_link::Link>().list::<interface_link::Link>();
    registry.resource::<interface_physical::Physical>().list::<interface_physical::Physical>();
    registry.resource::<interface_vlan::VlanInterface>().list::<interface_vlan::VlanInterface>();
    registry.resource::<network_interface_tag::InterfaceTag>();
    inventory::register(registry);
    instance::register(registry);
    dns::register(registry);
}
