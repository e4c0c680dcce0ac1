//! DHCP reservations and static routes.

mod reserved_ip;
mod static_route;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<reserved_ip::ReservedIp>();
    registry.resource::<static_route::StaticRoute>();
}
