//! Every setting with its kind and default, in the order in which MAAS lists them.

use serde_json::json;

use super::kinds::Kind::{
    Addresses, BmcKey, CommissioningRelease, Described, Flag, Hosts, InternalDomain, Interval,
    Kernel, List, Listed, Name, Networks, Number, Osystem, Port, Release, Required, Short, Syslog,
    Text, Url,
};
use super::*;
use crate::rules::storage::layouts::LAYOUTS;

const NUMBER: Kind = Number(i64::MIN, i64::MAX);
const COUNT: Kind = Number(1, i64::MAX);
const PRIVILEGE: Kind = Described(&["USER", "OPERATOR", "ADMIN"], "ADMIN, OPERATOR, or USER");
const CIPHER_SUITE: Kind = Described(&["17", "3", "8", "12"], "17,3,,8,12");
const SCAN_INTERVALS: &[&str] =
    &["0", "604800", "86400", "43200", "21600", "10800", "3600", "1800", "600"];
const NOT_IN_3_4: [&str; 4] = [
    "allow_only_trusted_transfers",
    BOOT_LINK_TYPE,
    "enable_kernel_crash_dump",
    "max_node_release_results",
];

pub fn all(version: Version) -> Vec<(&'static str, Kind, Value)> {
    let series = version.default_release();
    let mut all = vec![
        ("maas_name", Name, json!("sandbox")),
        ("theme", Text, json!("")),
        ("kernel_opts", Text, json!(null)),
        ("enable_http_proxy", Flag, json!(true)),
        ("maas_proxy_port", Port(None), json!(8000)),
        ("use_peer_proxy", Flag, json!(false)),
        ("prefer_v4_proxy", Flag, json!(false)),
        ("http_proxy", Url, json!(null)),
        ("default_dns_ttl", NUMBER, json!(30)),
        ("upstream_dns", Addresses, json!(null)),
        ("dnssec_validation", Listed(&["auto", "yes", "no"]), json!("auto")),
        ("maas_internal_domain", InternalDomain, json!("maas-internal")),
        ("dns_trusted_acl", Networks, json!(null)),
        ("ntp_servers", Hosts, json!("ntp.ubuntu.com")),
        ("ntp_external_only", Flag, json!(false)),
        ("allow_only_trusted_transfers", Flag, json!(false)),
        ("remote_syslog", Syslog, json!(null)),
        ("maas_syslog_port", Port(Some(5247)), json!(5247)),
        ("network_discovery", Listed(&["enabled", "disabled"]), json!("enabled")),
        ("active_discovery_interval", Listed(SCAN_INTERVALS), json!(10800)),
        (BOOT_LINK_TYPE, Required(&["auto", "dhcp", "static", "link_up"]), json!("auto")),
        (DEFAULT_OS, Osystem, json!("ubuntu")),
        (DEFAULT_SERIES, Release, json!(series)),
        (DEFAULT_KERNEL, Kernel, json!("")),
        ("enable_kernel_crash_dump", Flag, json!(false)),
        (DEFAULT_LAYOUT, Required(&LAYOUTS), json!("flat")),
        (COMMISSIONING_SERIES, CommissioningRelease, json!(series)),
        ("enable_third_party_drivers", Flag, json!(true)),
        ("windows_kms_host", Text, json!(null)),
        (ERASE_ON_RELEASE, Flag, json!(false)),
        (SECURE_ERASE, Flag, json!(true)),
        (QUICK_ERASE, Flag, json!(false)),
        ("boot_images_auto_import", Flag, json!(true)),
        ("boot_images_no_proxy", Flag, json!(false)),
        ("curtin_verbose", Flag, json!(true)),
        ("force_v1_network_yaml", Flag, json!(false)),
        ("enable_analytics", Flag, json!(true)),
        ("completed_intro", Flag, json!(false)),
        ("max_node_commissioning_results", COUNT, json!(10)),
        ("max_node_testing_results", COUNT, json!(10)),
        ("max_node_installation_results", COUNT, json!(3)),
        ("max_node_release_results", COUNT, json!(3)),
        ("subnet_ip_exhaustion_threshold_count", COUNT, json!(16)),
        ("release_notifications", Flag, json!(true)),
        ("use_rack_proxy", Flag, json!(true)),
        ("node_timeout", COUNT, json!(30)),
        ("prometheus_enabled", Flag, json!(false)),
        ("prometheus_push_gateway", Text, json!(null)),
        ("prometheus_push_interval", NUMBER, json!(60)),
        ("promtail_enabled", Flag, json!(false)),
        ("promtail_port", NUMBER, json!(5238)),
        ("enlist_commissioning", Flag, json!(true)),
        ("maas_auto_ipmi_user", Short(20), json!("maas")),
        ("maas_auto_ipmi_user_privilege_level", PRIVILEGE, json!("ADMIN")),
        ("maas_auto_ipmi_k_g_bmc_key", BmcKey, json!("")),
        ("maas_auto_ipmi_cipher_suite_id", CIPHER_SUITE, json!("3")),
        ("maas_auto_ipmi_workaround_flags", List, json!(null)),
        ("vcenter_server", Text, json!("")),
        ("vcenter_username", Text, json!("")),
        ("vcenter_password", Text, json!("")),
        ("vcenter_datacenter", Text, json!("")),
        ("hardware_sync_interval", Interval, json!("15m")),
        ("tls_cert_expiration_notification_enabled", Flag, json!(false)),
        ("tls_cert_expiration_notification_interval", Number(1, 90), json!(30)),
        ("session_length", Number(10, 1_209_600), json!(1_209_600)),
        ("auto_vlan_creation", Flag, json!(true)),
    ];
    all.retain(|(name, ..)| version != Version::V3_4 || !NOT_IN_3_4.contains(name));
    all
}
