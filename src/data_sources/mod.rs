//! The data sources.

mod block_device;
mod boot_resources;
mod boot_source;
mod boot_source_selection;
mod configuration;
mod device;
mod devices;
mod fabric;
mod interface_physical;
mod machine;
mod machines;
mod package_repository;
mod rack_controller;
mod rack_controllers;
mod resource_pool;
mod subnet;
mod vlan;
mod vm_host;
mod zone;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.data_source::<block_device::BlockDevice>();
    registry.data_source::<boot_resources::BootResources>();
    registry.data_source::<boot_source::BootSource>();
    registry.data_source::<boot_source_selection::Selection>();
    registry.data_source::<configuration::Configuration>();
    registry.data_source::<device::Device>();
    registry.data_source::<devices::Devices>();
    registry.data_source::<fabric::Fabric>();
    registry.data_source::<interface_physical::InterfacePhysical>();
    registry.data_source::<machine::Machine>();
    registry.data_source::<machines::Machines>();
    registry.data_source::<package_repository::PackageRepository>();
    registry.data_source::<rack_controller::RackController>();
    registry.data_source::<rack_controllers::RackControllers>();
    registry.data_source::<resource_pool::ResourcePool>();
    registry.data_source::<subnet::Subnet>();
    registry.data_source::<vlan::Vlan>();
    registry.data_source::<vm_host::VmHost>();
    registry.data_source::<zone::Zone>();
}

/// What each data source's file needs.
mod prelude {
    pub use crate::prelude::*;
    pub use plugin::DataSource;
    use plugin::Object;
    use plugin::model::Observe;

    /// Each of `items` as an `M`, for an attribute that is a collection of objects.
    pub fn each<'a, M: Observe<Remote: 'a>>(
        items: impl IntoIterator<Item = &'a M::Remote>,
    ) -> Vec<Object> {
        items.into_iter().map(M::observe).collect()
    }
}
