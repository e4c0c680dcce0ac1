//! The resources: one file or folder for each type.

mod device;
mod dns_domain;
mod dns_record;
mod fabric;
pub mod instance;
mod interface_bond;
mod interface_bridge;
mod interface_link;
mod interface_physical;
mod interface_vlan;
mod ip_address;
mod iprange;
mod machine;
mod machine_lock;
mod network_interface_tag;
mod power;
mod reserved_ip;
mod resource_pool;
mod space;
mod static_route;
pub mod storage;
mod subnet;
mod tag;
mod vlan;
mod vlan_dhcp;
mod zone;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<machine::Machine>().list::<machine::Machine>();
    registry.resource::<machine_lock::Lock>();
    registry.resource::<power::Power>();
    registry.resource::<dns_domain::DnsDomain>().list::<dns_domain::DnsDomain>();
    registry.resource::<dns_record::DnsRecord>();
    registry.resource::<fabric::Fabric>().list::<fabric::Fabric>();
    registry.resource::<ip_address::IpAddress>();
    registry.resource::<iprange::IpRange>().list::<iprange::IpRange>();
    registry.resource::<reserved_ip::ReservedIp>().list::<reserved_ip::ReservedIp>();
    registry.resource::<resource_pool::ResourcePool>().list::<resource_pool::ResourcePool>();
    registry.resource::<space::Space>().list::<space::Space>();
    registry.resource::<static_route::StaticRoute>().list::<static_route::StaticRoute>();
    registry.resource::<subnet::Subnet>().list::<subnet::Subnet>();
    registry.resource::<tag::Tag>();
    registry.resource::<vlan::Vlan>().list::<vlan::Vlan>();
    registry.resource::<vlan_dhcp::VlanDhcp>();
    registry.resource::<zone::Zone>().list::<zone::Zone>();
    storage::register(registry);
    registry.resource::<device::Device>();
    registry.resource::<interface_bond::Bond>().list::<interface_bond::Bond>();
    registry.resource::<interface_bridge::Bridge>().list::<interface_bridge::Bridge>();
    registry.resource::<interface_link::Link>().list::<interface_link::Link>();
    registry.resource::<interface_physical::Physical>().list::<interface_physical::Physical>();
    registry.resource::<interface_vlan::VlanInterface>().list::<interface_vlan::VlanInterface>();
    registry.resource::<network_interface_tag::InterfaceTag>();
    instance::register(registry);
}
