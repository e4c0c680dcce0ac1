//! What `maas_dns_record` and `maas_ip_address` share, since both put addresses in DNS names.

pub mod addresses;
pub mod checks;
pub mod ledger;
pub mod name;
