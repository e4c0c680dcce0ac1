//! The fields that machines and devices share: name, domain, zone and MAC addresses.

use crate::rules::prelude::*;

/// Reads `hostname`, `domain`, `zone` and `description`.
pub fn read(form: &mut Form, world: &mut World, node: &mut Node) {
    let params = form.params;
    let domain = form.parse("domain", |text| {
        world.domains.by_specifier(text).ok_or_else(|| format!("Unable to find domain {text}"))
    });
    node.domain = domain.map_or(node.domain, |domain| domain.id);
    node.zone = form.reference("zone", |name| world.zones.named(name)).map_or(node.zone, |z| z.id);
    params.assign("description", &mut node.description);
    params.assign("hostname", &mut node.hostname);
    if node.hostname.is_empty() {
        node.hostname = random_hostname(world);
    } else if let Err(fault) = split_hostname(world, node) {
        form.reject("hostname", fault);
    }
}

/// A dotted hostname carries its domain. The host part is unique across all domains.
fn split_hostname(world: &World, node: &mut Node) -> Result<(), String> {
    let given = node.hostname.clone();
    let (host, domain) = given.split_once('.').map_or((&*given, None), |(h, d)| (h, Some(d)));
    if host.contains('_') {
        return Err(format!("Host label cannot contain underscore: '{host}'."));
    }
    if let Some(fault) = given.split('.').find_map(label_error) {
        return Err(fault);
    }
    if let Some(domain) = domain {
        node.domain = world.domains.named(domain).ok_or("Nonexistant domain.")?.id;
    }
    if world.nodes.named(host).is_some_and(|other| other.id != node.id) {
        return Err("Node with this Hostname already exists.".into());
    }
    node.hostname = host.into();
    Ok(())
}

pub fn random_hostname(world: &mut World) -> String {
    const MOODS: [&str; 8] = ["brave", "calm", "eager", "fond", "glad", "keen", "neat", "wise"];
    const ANIMALS: [&str; 8] = ["bison", "crane", "eel", "gecko", "heron", "lemur", "mole", "wren"];
    let words = [MOODS, ANIMALS].map(|words| world.random.choice(words).unwrap_or_default());
    let mut name = words.join("-");
    while world.nodes.named(&name).is_some() {
        name.push(world.random.lowercase());
    }
    name
}

/// The valid, unused `mac_addresses` of a new node. None of them count if one is refused.
pub fn read_macs(form: &mut Form, world: &World, required: bool) -> Vec<String> {
    let sent = form.params.all("mac_addresses");
    let check = |text: &&str| {
        let mac = parse_mac(text)?;
        match world.nodes.with(Key::Mac(mac.clone())).next() {
            Some(node) => Err(format!("MAC address {text} already in use on {}.", node.hostname)),
            None => Ok(mac),
        }
    };
    match sent.iter().map(check).collect::<Result<Vec<_>, _>>() {
        Ok(macs) if !macs.is_empty() || !required => return macs,
        Ok(_) => form.reject("mac_addresses", REQUIRED),
        Err(fault) if sent.len() == 1 => form.reject("mac_addresses", fault),
        Err(fault) => {
            form.reject(
                "mac_addresses",
                format!("One or more MAC addresses is invalid. ({fault})"),
            );
        }
    }
    Vec::new()
}

/// Gives a new node its NICs. A hostname that looks like an address is replaced.
pub fn finish_new(world: &mut World, node: &mut Node, macs: Vec<String>) {
    for mac in macs {
        if !node.interfaces.iter().any(|interface| interface.mac == mac) {
            let name = format!("eth{}", node.interfaces.len());
            node.interfaces.push(Interface::physical(world.ids.interfaces.next(), name, mac));
        }
    }
    if node.hostname.replace('-', ".").parse::<std::net::Ipv4Addr>().is_ok() {
        node.hostname = random_hostname(world);
    }
}
