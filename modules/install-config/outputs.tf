output "install_config" {
  description = "The text of `install-config.yaml`. It holds the BMC passwords and the pull secret, if they were given."
  value       = yamlencode({ for key, value in local.install_config : key => value if value != null })
  sensitive   = true

  precondition {
    condition     = length(local.without_credentials) == 0
    error_message = "`bmc_credentials` has no `default`, and no entry for ${join(", ", local.without_credentials)}."
  }

  precondition {
    condition     = var.provisioning_network != null || length(local.without_media) == 0
    error_message = "Without a `provisioning_network` hosts boot from virtual media, which the BMC addresses of ${join(", ", local.without_media)} do not offer. Set their `bmc_scheme`."
  }

  precondition {
    condition     = length(distinct(values(local.boot_macs))) == length(var.hosts) && length(distinct(values(local.bmc_addresses))) == length(var.hosts)
    error_message = "Two hosts have the same boot MAC or BMC address."
  }
}

output "bmc_addresses" {
  description = "Each host's BMC address, as the installer gets it."
  value       = local.bmc_addresses
}
