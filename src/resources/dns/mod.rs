//! DNS records, and reserved addresses.

mod addresses;
mod data;
mod ip_address;
mod name;
mod record;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<ip_address::IpAddress>();
    registry.resource::<record::DnsRecord>();
}
