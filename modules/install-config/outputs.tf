output "install_config" {
  description = "The text of `install-config.yaml`. It holds the BMC passwords and the pull secret, if they were given."
  value       = yamlencode({ for key, value in local.install_config : key => value if value != null })
  sensitive   = true

  precondition {
    condition     = length(local.without_credentials) == 0
    error_message = "`bmc_credentials` has no `default`, and no entry for ${join(", ", local.without_credentials)}."
  }

  precondition {
    condition     = local.host_problems == ""
    error_message = local.host_problems
  }

  precondition {
    condition     = local.bmc_problems == ""
    error_message = local.bmc_problems
  }

  precondition {
    condition     = local.repeats == ""
    error_message = local.repeats
  }

  precondition {
    condition     = local.network_problems == ""
    error_message = local.network_problems
  }

  precondition {
    condition     = local.address_problems == ""
    error_message = local.address_problems
  }

  precondition {
    condition     = local.cluster_problems == ""
    error_message = local.cluster_problems
  }

  precondition {
    condition     = local.secret_problems == ""
    error_message = local.secret_problems
  }
}

output "bmc_addresses" {
  description = "Each host's BMC address, as the installer gets it."
  value       = local.bmc_addresses
}
