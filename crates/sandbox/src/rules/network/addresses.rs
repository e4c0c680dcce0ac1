//! Single addresses (`ipaddresses/`).

use super::{free_space, ranges, subnets};
use crate::rules::prelude::*;
use crate::rules::store::{dns, nodes, reservations};

/// An address that a reservation, a link or a BMC holds.
pub struct Address(pub IpAddr);

pub fn list(call: &mut Call) -> Result<Vec<Address>> {
    let all = call.query.flag("all", false)?;
    let invalid = |_| Error::bad_request("Parameter 'ip' must contain an IP address.");
    let only: Option<IpAddr> = call.query.raw("ip").map(str::parse).transpose().map_err(invalid)?;
    let owner = call.query.raw("owner");
    if !call.is_admin() && (all || owner.is_some()) {
        let whose = if all { "all" } else { "another user's" };
        return Err(Error::forbidden(format!(
            "Listing {whose} IP addresses requires admin privileges."
        )));
    }
    let world = &*call.world;
    let owner = owner.or((!all).then_some(call.user.name()));
    let owned =
        world.reservations.iter().filter(|r| owner.is_none_or(|name| r.owner.name() == name));
    let mut addresses: Vec<IpAddr> = owned.map(|reservation| reservation.ip).collect();
    if owner.is_none() {
        let last = std::net::Ipv6Addr::from_bits(u128::MAX).into();
        let held = world.nodes.addresses(std::net::Ipv4Addr::UNSPECIFIED.into(), last);
        addresses.extend(held.filter(|ip| world.reservation(*ip).is_none()));
    }
    Ok(addresses
        .into_iter()
        .filter(|ip| only.is_none_or(|only| only == *ip))
        .map(Address)
        .collect())
}

pub fn reserve(call: &mut Call) -> Result<Address> {
    let mut form = Form::new(call.form);
    let (wanted, mac) = (form.ip("ip").or_else(|| form.ip("ip_address")), form.mac("mac"));
    form.check()?;
    let world = &mut *call.world;
    let subnet = match (call.form.filled("subnet"), wanted) {
        (Some(text), None) => subnets::by_specifier(world, text)
            .ok_or_else(|| Error::bad_request(format!("Unable to identify subnet: {text}.")))?,
        // Given an address, MAAS ignores `subnet`.
        (_, Some(ip)) => world
            .subnet_of(ip)
            .ok_or_else(|| Error::bad_request(format!("No known subnet for IP address: {ip}.")))?,
        (None, None) => {
            return Err(Error::bad_request(
                "Must supply either the 'subnet' or the 'ip' parameter.",
            ));
        }
    };
    let ip = match wanted {
        Some(ip) => check_wanted(world, subnet, ip, mac.is_some()).map(|()| ip)?,
        None => free_space::next_address(world, subnet, &[])?,
    };
    let vlan = subnet.vlan;
    let interface = mac.map(|mac| unknown_interface(world, mac, vlan)).transpose()?;
    reservations::add(world, ip, call.user, interface);
    if let Some(hostname) = call.form.filled("hostname") {
        dns::add_address(world, hostname, ip)?;
    }
    Ok(Address(ip))
}

fn check_wanted(world: &World, subnet: &Subnet, ip: IpAddr, has_mac: bool) -> Result<()> {
    let reserved = ranges::holding(world, subnet.id, RangeKind::Reserved, ip).filter(|_| !has_mac);
    Err(if ranges::holding(world, subnet.id, RangeKind::Dynamic, ip).is_some() {
        Error::forbidden(format!(
            "IP address {ip} belongs to an existing dynamic range. To reserve this IP address, \
             a MAC address is required. (Create a device instead.)"
        ))
    } else if reservations::is_taken(world, ip) && has_mac {
        Error::address_unavailable("IP address is already in use.")
    } else if reservations::is_taken(world, ip) {
        Error::address_unavailable(format!("The IP address {ip} is already in use."))
    } else if let Some(IpRange { start, end, .. }) = reserved {
        Error::address_unavailable(format!(
            "{ip} is within the reserved range from {start} to {end}"
        ))
    } else {
        return Ok(());
    })
}

fn unknown_interface(world: &mut World, mac: String, vlan: Id) -> Result<Interface> {
    if let Some(node) = world.nodes.with(Key::Mac(mac.clone())).next() {
        return Err(Error::bad_request(format!(
            "MAC address {mac} already belongs to {}. Use of the interface API is required, \
             for an interface that belongs to a node.",
            node.hostname
        )));
    }
    let interface = Interface::physical(world.ids.interfaces.next(), "eth0".into(), mac);
    Ok(Interface { kind: InterfaceKind::Unknown, vlan: Some(vlan), ..interface })
}

pub fn release(call: &mut Call) -> Result<()> {
    call.form.mandatory("ip")?;
    let force = call.form.flag("force", false)?;
    if force && !call.is_admin() {
        return Err(Error::forbidden("Force-releasing an IP address requires admin privileges."));
    }
    let mut form = Form::new(call.form);
    form.require(&["ip"]);
    let ip = form.ip("ip");
    let ip = form.check_with(ip)?;
    let world = &mut *call.world;
    if let Some(own) = world.reservation(ip).filter(|r| force || r.owner == call.user).cloned() {
        reservations::remove(world, &own);
        return Ok(());
    }
    if !force {
        return Err(Error::bad_request(format!(
            "IP address {ip} does not exist, is not the correct type of address, or does not \
             belong to the requesting user.\nIf you are sure you want to release this address, \
             use force=true as a MAAS administrator."
        )));
    }
    let holder = world.nodes.with(Key::Ip(ip)).next().cloned();
    let mut holder =
        holder.ok_or_else(|| Error::bad_request(format!("IP address {ip} does not exist.")))?;
    for interface in &mut holder.interfaces {
        if interface.links.extract_if(.., |link| link.ip == Some(ip)).count() > 0 {
            interface.ensure_link_up(&mut world.ids);
        }
    }
    nodes::save(world, holder);
    Ok(())
}
