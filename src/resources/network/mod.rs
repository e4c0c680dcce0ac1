//! Fabrics, VLANs, DHCP, subnets, IP ranges, spaces and domains.

mod dns_domain;
mod fabric;
mod growth;
pub(super) mod in_use;
mod iprange;
mod overlaps;
mod picks;
mod ranges;
pub(super) mod renames;
mod renumbering;
mod space;
mod span;
mod subnet;
mod subnet_ranges;
mod vlan;
mod vlan_dhcp;

pub use picks::Pick;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<dns_domain::DnsDomain>().list::<dns_domain::DnsDomain>();
    registry.resource::<fabric::Fabric>().list::<fabric::Fabric>();
    registry.resource::<iprange::IpRange>().list::<iprange::IpRange>();
    registry.resource::<space::Space>().list::<space::Space>();
    registry.resource::<subnet::Subnet>().list::<subnet::Subnet>();
    registry.resource::<vlan::Vlan>().list::<vlan::Vlan>();
    registry.resource::<vlan_dhcp::VlanDhcp>();
}
