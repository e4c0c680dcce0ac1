//! Fabrics, VLANs, DHCP, subnets, ranges, spaces and domains.

mod bad_input;
mod guards;
mod lifecycle;
mod names;
mod ranges;
mod references;
