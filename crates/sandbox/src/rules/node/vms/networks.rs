//! The `interfaces` of a request to compose, such as `eth0:subnet_cidr=10.0.0.0/24;data:vid=20`.

use super::records;
use crate::rules::network::{subnets, vlans};
use crate::rules::prelude::*;
use crate::rules::store::reservations;

const KEYS: [&str; 11] = [
    "fabric",
    "fabric_class",
    "space",
    "subnet",
    "subnet_cidr",
    "vid",
    "vlan",
    "ip",
    "name",
    "type",
    "mode",
];

/// A NIC's name, and the conditions on the host's interface that it is attached to.
pub struct Wanted<'a>(&'a str, Vec<(&'a str, &'a str)>);

pub fn parse(text: &str) -> Result<Vec<Wanted<'_>>, String> {
    let mut all = Vec::new();
    for part in text.split(';') {
        let malformed = || {
            format!(
                "Malformed constraint: '{part}' (required format: '<label>:<key>=<value>[,<key>=<value>[,...]]')"
            )
        };
        let (label, pairs) = part.split_once(':').ok_or_else(malformed)?;
        let pairs: Option<Vec<_>> = pairs.split(',').map(|pair| pair.split_once('=')).collect();
        let pairs = pairs.filter(|_| is_word(label, "-")).ok_or_else(malformed)?;
        if let Some((key, _)) = pairs.iter().find(|(key, _)| !KEYS.contains(key)) {
            return Err(format!("Unknown interfaces constraint: '{key}'"));
        }
        all.push(Wanted(label, pairs));
    }
    Ok(all)
}

fn named_subnet<'a>(world: &'a World, key: &str, value: &str) -> Option<&'a Subnet> {
    match key {
        "subnet" | "subnet_cidr" => subnets::by_specifier(world, value),
        "ip" => world.subnet_of(value.parse().ok()?),
        _ => None,
    }
}

fn holds(world: &World, interface: &Interface, vlan: &Vlan, (key, value): (&str, &str)) -> bool {
    match key {
        "fabric" => world.fabrics.by_specifier(value).is_some_and(|it| it.id == vlan.fabric),
        "fabric_class" => {
            world.fabrics.get(vlan.fabric).is_some_and(|it| it.class_type.as_deref() == Some(value))
        }
        "space" => world.spaces.by_specifier(value).is_some_and(|it| Some(it.id) == vlan.space),
        "vid" => value.parse() == Ok(vlan.vid),
        "vlan" => vlans::by_specifier(world, value).contains(&vlan.id),
        "name" => interface.name == value,
        "type" => interface.kind.name() == value,
        "mode" => true,
        _ => named_subnet(world, key, value).is_some_and(|subnet| subnet.vlan == vlan.id),
    }
}

/// The VM's NICs. Each is on a VLAN that its host is on, and MAAS must serve DHCP on one.
pub fn attach(world: &mut World, host: &VmHost, wanted: &[Wanted]) -> Result<Vec<Interface>> {
    let machine = host.machine.and_then(|id| world.nodes.get(id)).cloned();
    let machine = machine.ok_or_else(|| {
        Error::bad_request("Pod must be on a known host if interfaces are specified.")
    })?;
    let (mut nics, mut can_boot) = (Vec::new(), false);
    for Wanted(label, pairs) in wanted {
        let vlan = machine.interfaces.iter().find_map(|interface| {
            let vlan = world.vlans.get(interface.vlan?)?;
            pairs.iter().all(|pair| holds(world, interface, vlan, *pair)).then_some(vlan)
        });
        let vlan = vlan
            .ok_or_else(|| Error::bad_request("This pod does not match the specified networks."))?;
        can_boot |= vlan.dhcp_on
            || vlan.relay.and_then(|id| world.vlans.get(id)).is_some_and(|it| it.dhcp_on);
        let subnet = pairs.iter().find_map(|(key, value)| named_subnet(world, key, value));
        let subnet =
            subnet.or(world.subnets.with(Key::Vlan(vlan.id)).next()).map(|subnet| subnet.id);
        let ip = pairs.iter().find(|(key, _)| *key == "ip").and_then(|(_, ip)| ip.parse().ok());
        let mode = match (ip, subnet) {
            (Some(ip), _) if reservations::is_taken(world, ip) => {
                return Err(Error::address_unavailable(format!(
                    "The IP address {ip} is already in use."
                )));
            }
            (Some(_), _) => LinkMode::Static,
            _ if pairs.contains(&("mode", "unconfigured")) => LinkMode::LinkUp,
            (None, Some(_)) => LinkMode::Auto,
            (None, None) => LinkMode::Dhcp,
        };
        let name =
            if label.parse::<u32>().is_ok() { format!("eth{label}") } else { (*label).into() };
        let vlan = Some(vlan.id);
        let mut nic = records::nic(&mut world.ids, name, vlan);
        nic.links.push(Link { id: world.ids.links.next(), mode, subnet, ip });
        nics.push(nic);
    }
    if !can_boot {
        let message =
            "MAAS DHCP must be enabled on at least one VLAN attached to the specified interfaces.";
        return Err(Error::bad_request(message));
    }
    Ok(nics)
}
