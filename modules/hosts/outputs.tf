output "system_ids" {
  description = "System ids by short name. Whatever uses one waits for that host's network and BMC."
  value       = { for short, host in module.host : short => host.machine.system_id }
}

output "machines" {
  description = "By short name: `system_id`, `fqdn`, `boot_mac`, the static `ip_addresses`, `bmc_address`, and the `power_type` that MAAS holds."
  value       = { for short, host in module.host : short => host.machine }
}

output "unlisted_hosts" {
  description = "With `maas_delete_hosts`, the machines in MAAS that are in neither `hosts` nor `maas_dont_delete`. They are only named, never deleted."
  value = var.maas_delete_hosts ? sort(setsubtract(
    [for name in compact(data.maas_machines.all[0].machines[*].hostname) : lower(name)], concat(keys(local.names), keys(local.protected))
  )) : null
}
