//! Fabrics, VLANs, DHCP, subnets, ranges, spaces and domains.

mod bad_input;
mod growth;
mod guards;
mod lifecycle;
mod names;
mod older_maas;
mod ranges;
mod references;
mod shifts;
mod successors;
