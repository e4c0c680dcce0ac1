//! Fabrics, VLANs, subnets and addresses.

pub mod addresses;
pub mod fabrics;
pub mod free_space;
pub mod ranges;
pub mod reserved_ips;
pub mod routes;
pub mod spaces;
pub mod subnets;
pub mod vlans;
