# MAAS_API_URL and MAAS_API_KEY say which MAAS this is.
provider "maas" {
  edit_deployed_machines = true # The hosts are running.
  adopt_existing         = true # Whatever MAAS already has is taken over.
}

module "inventory" {
  source = "../../modules/yaml-file"

  path = coalesce(var.inventory_file, "${path.module}/lab.yaml")
}

locals {
  inventory = module.inventory.value
}

module "site" {
  source = "../../modules/site"

  maas_networking                     = local.inventory.maas_networking
  maas_global_dns_servers             = lookup(local.inventory, "maas_global_dns_servers", null)
  maas_global_primary_rack_controller = lookup(local.inventory, "maas_global_primary_rack_controller", null)
  maas_overwrite_ipranges             = lookup(local.inventory, "maas_overwrite_ipranges", null)
  maas_dns_domains                    = lookup(local.inventory, "maas_dns_domains", null)
  dhcp_maas_global                    = lookup(local.inventory, "dhcp_maas_global", null)
  dhcp_maas_subnets                   = lookup(local.inventory, "dhcp_maas_subnets", null)
  maas_ntp_servers                    = lookup(local.inventory, "maas_ntp_servers", null)
  maas_ntp_external_only              = lookup(local.inventory, "maas_ntp_external_only", null)
  global_kernel_opt                   = lookup(local.inventory, "global_kernel_opt", null)
  admin_users                         = lookup(local.inventory, "admin_users", null)
  keys_repo_path                      = lookup(local.inventory, "keys_repo_path", null)
  hosts                               = local.inventory.hosts
  user_passwords                      = var.user_passwords
  keep_on_destroy                     = var.keep_on_destroy
}

module "hosts" {
  source = "../../modules/hosts"

  hosts                      = local.inventory.hosts
  inventory_keys             = keys(local.inventory)
  vlans                      = module.site.vlans
  maas_interfaces            = lookup(local.inventory, "maas_interfaces", null)
  maas_bonds                 = lookup(local.inventory, "maas_bonds", null)
  maas_arch                  = lookup(local.inventory, "maas_arch", null)
  maas_domain                = lookup(local.inventory, "maas_domain", null)
  maas_boot_mac_var          = lookup(local.inventory, "maas_boot_mac_var", null)
  maas_deployed              = lookup(local.inventory, "maas_deployed", null)
  maas_allow_create_physical = lookup(local.inventory, "maas_allow_create_physical", null)
  maas_iface_mode_default    = lookup(local.inventory, "maas_iface_mode_default", null)
  maas_power_boot_type       = lookup(local.inventory, "maas_power_boot_type", null)
  maas_dns_domains           = lookup(local.inventory, "maas_dns_domains", null)
  maas_dont_delete           = lookup(local.inventory, "maas_dont_delete", null)
  maas_delete_hosts          = lookup(local.inventory, "maas_delete_hosts", !var.keep_on_destroy)

  bmc_credentials = { default = { username = var.bmc_username, version = var.bmc_password_version } }
  bmc_passwords   = { default = var.bmc_password }
}
