//! The resources: one file or folder for each type.

mod block_device;
mod block_device_tag;
mod device;
mod dns_domain;
mod dns_record;
mod fabric;
mod instance;
mod interface_bond;
mod interface_bridge;
mod interface_link;
mod interface_physical;
mod interface_vlan;
mod ip_address;
mod iprange;
mod logical_volume;
mod machine;
mod machine_lock;
mod machine_network;
mod machine_storage;
mod network_interface_tag;
mod power;
mod raid;
mod reserved_ip;
mod resource_pool;
mod space;
mod static_route;
mod subnet;
mod tag;
mod vlan;
mod vlan_dhcp;
mod volume_group;
mod zone;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<block_device::BlockDevice>();
    registry.resource::<block_device_tag::BlockDeviceTag>();
    registry.resource::<device::Device>();
    registry.resource::<dns_domain::DnsDomain>().list::<dns_domain::DnsDomain>();
    registry.resource::<dns_record::DnsRecord>();
    registry.resource::<fabric::Fabric>().list::<fabric::Fabric>();
    registry.resource::<instance::Instance>();
    registry.resource::<interface_bond::Bond>().list::<interface_bond::Bond>();
    registry.resource::<interface_bridge::Bridge>().list::<interface_bridge::Bridge>();
    registry.resource::<interface_link::Link>().list::<interface_link::Link>();
    registry.resource::<interface_physical::Physical>().list::<interface_physical::Physical>();
    registry.resource::<interface_vlan::VlanInterface>().list::<interface_vlan::VlanInterface>();
    registry.resource::<ip_address::IpAddress>();
    registry.resource::<iprange::IpRange>().list::<iprange::IpRange>();
    registry.resource::<logical_volume::LogicalVolume>();
    registry.resource::<machine::Machine>().list::<machine::Machine>();
    registry.resource::<machine_lock::Lock>();
    registry.resource::<machine_storage::Storage>().list::<machine_storage::Storage>();
    registry
        .resource::<machine_network::MachineNetwork>()
        .list::<machine_network::MachineNetwork>();
    registry.resource::<network_interface_tag::InterfaceTag>();
    registry.resource::<power::Power>();
    registry.resource::<raid::Raid>();
    registry.resource::<reserved_ip::ReservedIp>().list::<reserved_ip::ReservedIp>();
    registry.resource::<resource_pool::ResourcePool>().list::<resource_pool::ResourcePool>();
    registry.resource::<space::Space>().list::<space::Space>();
    registry.resource::<static_route::StaticRoute>().list::<static_route::StaticRoute>();
    registry.resource::<subnet::Subnet>().list::<subnet::Subnet>();
    registry.resource::<tag::Tag>();
    registry.resource::<vlan::Vlan>().list::<vlan::Vlan>();
    registry.resource::<vlan_dhcp::VlanDhcp>();
    registry.resource::<volume_group::VolumeGroup>();
    registry.resource::<zone::Zone>().list::<zone::Zone>();
}
