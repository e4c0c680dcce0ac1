# A misspelt key would be ignored, and the host would get the default.
locals {
  # What the modules read for the whole site, or for every host.
  site_keys = [
    "maas_allow_create_physical", "maas_arch", "maas_bonds", "maas_boot_mac_var", "maas_delete_hosts", "maas_deployed",
    "maas_dns_domains", "maas_domain", "maas_dont_delete", "maas_global_dns_servers", "maas_global_primary_rack_controller",
    "maas_iface_mode_default", "maas_interfaces", "maas_networking", "maas_ntp_external_only", "maas_ntp_servers",
    "maas_overwrite_ipranges", "maas_power_boot_type",
  ]

  # What the role needs to install MAAS and log in to it, or declares and never uses.
  role_keys = [
    "maas_admin_email", "maas_admin_password", "maas_admin_username", "maas_api_key", "maas_api_url", "maas_boot_ip_var",
    "maas_db_name", "maas_db_password", "maas_db_user", "maas_force_machine_update", "maas_home_dir", "maas_install_method",
    "maas_ipmi_password", "maas_ipmi_username", "maas_version",
  ]

  # Ansible gives each host its groups' variables too, so a host may have any of these.
  host_keys = concat(local.site_keys, local.role_keys, ["maas_machine_pool", "maas_zone"])

  unknown_keys = concat(
    [for key in setsubtract(var.inventory_keys, concat(local.site_keys, local.role_keys)) : "`${key}`" if startswith(key, "maas_")],
    [
      for key, hosts in transpose({ for name, vars in var.hosts : name => try(keys(vars), []) }) :
      "`${key}` of ${hosts[0]}${length(hosts) > 1 ? " and ${length(hosts) - 1} more" : ""}"
      if startswith(key, "maas_") && !contains(local.host_keys, key) && !can(regex("_(ip|mac)$", key))
    ],
  )
}

check "keys" {
  assert {
    condition     = length(local.unknown_keys) == 0
    error_message = "The inventory has unknown keys, which are ignored: ${join(", ", local.unknown_keys)}. Correct or remove them."
  }
}
