//! DNS records, reserved addresses, and the handover of an address, through a real CLI.

mod addresses;
mod handover;
mod interrupts;
mod publishing;
mod records;
mod reservations;
mod served;
mod wildcards;

use maas_harness::{Maas, Value, items, text};

/// The sorted addresses of the name with this FQDN, or `None` if MAAS does not have it.
fn addresses_of(maas: &Maas, fqdn: &str) -> Option<Vec<String>> {
    let names = maas.api.get("dnsresources/");
    let name = items(&names).iter().find(|name| name["fqdn"] == fqdn)?;
    Some(sorted_ips(&name["ip_addresses"]))
}

/// What the key's user has reserved.
fn reserved(maas: &Maas) -> Vec<String> {
    sorted_ips(&maas.api.get("ipaddresses/"))
}

/// The same, within the test's own networks, for a MAAS that others use too.
fn own_reserved(maas: &Maas) -> Vec<String> {
    reserved(maas).into_iter().filter(|ip| maas.owns_ip(ip)).collect()
}

fn sorted_ips(addresses: &Value) -> Vec<String> {
    let mut ips: Vec<String> = items(addresses).iter().map(|held| text(&held["ip"])).collect();
    ips.sort();
    ips
}
