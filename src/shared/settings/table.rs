//! The settings of MAAS 3.8. MAAS has no request that lists them, or that gives a default.

use super::Kind::{self, Flag, List, Number, Secret, Syslog, Text, Url};

/// Name, kind and default. The default is empty where it depends on the installation.
pub const ALL: &[(&str, Kind, &str)] = &[
    ("active_discovery_interval", Number, "10800"),
    ("allow_only_trusted_transfers", Flag, "false"),
    ("auto_vlan_creation", Flag, "true"),
    ("boot_images_auto_import", Flag, "true"),
    ("boot_images_no_proxy", Flag, "false"),
    ("commissioning_distro_series", Text, ""),
    ("completed_intro", Flag, "false"),
    ("curtin_verbose", Flag, "true"),
    ("default_boot_interface_link_type", Text, "auto"),
    ("default_distro_series", Text, ""),
    ("default_dns_ttl", Number, "30"),
    ("default_min_hwe_kernel", Text, ""),
    ("default_osystem", Text, "ubuntu"),
    ("default_storage_layout", Text, "flat"),
    ("disk_erase_with_quick_erase", Flag, "false"),
    ("disk_erase_with_secure_erase", Flag, "true"),
    ("dns_trusted_acl", List, ""),
    ("dnssec_validation", Text, "auto"),
    ("enable_analytics", Flag, "true"),
    ("enable_disk_erasing_on_release", Flag, "false"),
    ("enable_http_proxy", Flag, "true"),
    ("enable_kernel_crash_dump", Flag, "false"),
    ("enable_third_party_drivers", Flag, "true"),
    ("enlist_commissioning", Flag, "true"),
    ("experimental_switch_provisioning", Flag, "false"),
    ("force_v1_network_yaml", Flag, "false"),
    ("hardware_sync_interval", Text, "15m"),
    ("http_proxy", Url, ""),
    ("kernel_opts", Text, ""),
    ("maas_auto_ipmi_cipher_suite_id", Text, "3"),
    ("maas_auto_ipmi_k_g_bmc_key", Secret, ""),
    ("maas_auto_ipmi_user", Text, "maas"),
    ("maas_auto_ipmi_user_privilege_level", Text, "ADMIN"),
    ("maas_internal_domain", Text, "maas-internal"),
    ("maas_name", Text, ""),
    ("maas_proxy_port", Number, "8000"),
    ("maas_syslog_port", Number, "5247"),
    ("max_node_commissioning_results", Number, "10"),
    ("max_node_installation_results", Number, "3"),
    ("max_node_release_results", Number, "3"),
    ("max_node_testing_results", Number, "10"),
    ("network_discovery", Text, "enabled"),
    ("node_timeout", Number, "30"),
    ("ntp_external_only", Flag, "false"),
    ("ntp_servers", List, "ntp.ubuntu.com"),
    ("prefer_v4_proxy", Flag, "false"),
    ("prometheus_enabled", Flag, "false"),
    ("prometheus_push_gateway", Text, ""),
    ("prometheus_push_interval", Number, "60"),
    ("promtail_enabled", Flag, "false"),
    ("promtail_port", Number, "5238"),
    ("refresh_token_duration", Number, "2592000"),
    ("release_notifications", Flag, "true"),
    ("remote_syslog", Syslog, ""),
    ("session_length", Number, "1209600"),
    ("subnet_ip_exhaustion_threshold_count", Number, "16"),
    ("theme", Text, ""),
    ("tls_cert_expiration_notification_enabled", Flag, "false"),
    ("tls_cert_expiration_notification_interval", Number, "30"),
    ("upstream_dns", List, ""),
    ("use_peer_proxy", Flag, "false"),
    ("use_rack_proxy", Flag, "true"),
    ("vcenter_datacenter", Text, ""),
    ("vcenter_password", Secret, ""),
    ("vcenter_server", Text, ""),
    ("vcenter_username", Text, ""),
    ("windows_kms_host", Text, ""),
];

/// The URLs of two package repositories, under a second name.
const ARCHIVES: [&str; 2] = ["main_archive", "ports_archive"];

/// MAAS takes only a list for it, which its API has no way to send.
pub const UNSETTABLE: &str = "maas_auto_ipmi_workaround_flags";

pub fn kind_of(name: &str) -> Kind {
    match ALL.iter().find(|(known, ..)| *known == name) {
        Some((_, kind, _)) => *kind,
        None if ARCHIVES.contains(&name) => Url,
        None if ["password", "secret", "_key"].iter().any(|end| name.ends_with(end)) => Secret,
        None => Text,
    }
}
