//! The provider's functions.

mod bmc_address;
mod bmc_url;
mod normalize_mac;
mod parse_bmc_address;
mod parse_hosts;

pub fn register(registry: &mut crate::prelude::Registry) {
    registry.function::<bmc_address::BmcAddress>();
    registry.function::<normalize_mac::NormalizeMac>();
    registry.function::<parse_bmc_address::ParseBmcAddress>();
    registry.function::<parse_hosts::ParseHosts>();
}
