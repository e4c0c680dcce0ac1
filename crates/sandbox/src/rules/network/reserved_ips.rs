//! DHCP reservations (`reservedips/`), which 3.4 lacks.

use super::{ranges, subnets};
use crate::rules::prelude::*;

pub fn list(call: &mut Call) -> Result<Vec<ReservedIp>> {
    Ok(call.world.reserved_ips.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<ReservedIp> {
    found(call.world.reserved_ips.by_id(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<ReservedIp> {
    call.require_admin_for_endpoint()?;
    let id = call.world.reserved_ips.next_id();
    let world = &*call.world;
    let mut form = Form::new(call.form);
    form.require(&["ip"]);
    if call.form.filled("mac_address").is_none() {
        form.reject("mac_address", BLANK);
    }
    let (ip, mac) = (form.ip("ip"), form.mac("mac_address"));
    let subnet = form.reference("subnet", |text| subnets::by_specifier(world, text));
    let (ip, mac) = form.check_with(ip.zip(mac))?;
    let no_subnet =
        || Error::form(format!("There is no subnet for {ip}. Create the subnet and try again."));
    let subnet = subnet.or_else(|| world.subnet_of(ip)).ok_or_else(no_subnet)?;

    if !subnet.cidr.contains(&ip) {
        form.reject("ip", "The provided IP is not part of the subnet.");
    } else if let Some(range) = ranges::holding(world, subnet.id, RangeKind::Dynamic, ip) {
        let (start, end) = (range.start, range.end);
        form.reject(
            "ip",
            format!("The reserved IP {ip} must be outside the dynamic range {start} - {end}."),
        );
    } else if world.reserved_ips.with(Key::Ip(ip)).next().is_some() {
        form.reject("ip", "Reserved IP with this IP address already exists.");
    } else if world.reserved_ips.iter().any(|other| other.mac == mac && other.subnet == subnet.id) {
        form.reject(WHOLE_FORM, "Reserved IP with this MAC address and Subnet already exists.");
    }
    form.check()?;
    let comment = call.form.text("comment").unwrap_or_default().into();
    let reserved = ReservedIp { id, ip, subnet: subnet.id, mac, comment };
    Ok(call.world.reserved_ips.put(reserved))
}

pub fn update(call: &mut Call) -> Result<ReservedIp> {
    call.require_admin_for_endpoint()?;
    let mut reserved = read(call)?;
    let mut form = Form::new(call.form);
    let subnet = form.reference("subnet", |text| subnets::by_specifier(call.world, text));
    if form.ip("ip").is_some_and(|ip| ip != reserved.ip)
        || form.mac("mac_address").is_some_and(|mac| mac != reserved.mac)
        || subnet.is_some_and(|subnet| subnet.id != reserved.subnet)
    {
        let message = "The ip, mac_address and the subnet of a reserved IP are immutable. \
                       Delete the entry and recreate it.";
        form.reject(WHOLE_FORM, message);
    }
    form.check()?;
    call.form.assign("comment", &mut reserved.comment);
    Ok(call.world.reserved_ips.put(reserved))
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let id = read(call)?.id;
    call.world.reserved_ips.remove(id);
    Ok(())
}

/// A static link must agree with any reservation of its address or its MAC.
pub fn check_link(world: &World, mac: &str, ip: IpAddr) -> Result<()> {
    let mut related = world.reserved_ips.iter().filter(|other| other.mac == mac || other.ip == ip);
    let message = match (related.next(), related.next()) {
        (Some(_), Some(_)) => format!(
            "The MAC address {mac} or the static IP {ip} are associated with a reserved IP and cannot be used."
        ),
        (Some(other), _) if other.ip != ip => format!(
            "The static IP {ip} does not match the reserved IP {} for the MAC address {mac}.",
            other.ip
        ),
        (Some(other), _) if other.mac != mac => {
            format!("The static IP {ip} is already reserved for the MAC address {}.", other.mac)
        }
        _ => return Ok(()),
    };
    Err(Error::wrong_state(message))
}
