//! Addresses that a user has reserved, directly or through a DNS name.

use std::time::SystemTime;

use super::dns;
use crate::rules::prelude::*;

/// Whether a reservation, a link or a BMC holds the address.
pub fn is_taken(world: &World, ip: IpAddr) -> bool {
    world.reservation(ip).is_some() || world.nodes.with(Key::Ip(ip)).next().is_some()
}

pub fn add(world: &mut World, ip: IpAddr, owner: User, interface: Option<Interface>) {
    let (id, subnet) = (world.reservations.next_id(), world.subnet_of(ip).map(|subnet| subnet.id));
    let created = SystemTime::now();
    world.reservations.put(Reservation { id, ip, subnet, owner, interface, created });
}

pub fn remove(world: &mut World, reservation: &Reservation) {
    world.reservations.remove(reservation.id);
    dns::address_deleted(world, reservation.ip);
}
