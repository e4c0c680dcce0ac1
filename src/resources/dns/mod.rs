//! DNS records, and reserved addresses.

mod addresses;
mod data;
mod ip_address;
mod name;
mod next_address;
mod owned;
mod rdata;
mod record;
mod rivals;
mod text;
mod zone;

pub use next_address::NextAddress;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.resource::<ip_address::IpAddress>();
    registry.resource::<record::DnsRecord>();
}
