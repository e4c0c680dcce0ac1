//! Hosts that MAAS does not deploy, DHCP reservations and static routes.

mod device;
mod reserved_ip;
mod static_route;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<device::Device>();
    registry.resource::<reserved_ip::ReservedIp>();
    registry.resource::<static_route::StaticRoute>();
}
