output "system_ids" {
  description = "System ids by short name. Whatever uses one waits for that host's network and BMC."
  value       = { for short, host in module.host : short => host.machine.system_id }
}

output "machines" {
  description = "By short name: `system_id`, `fqdn`, `boot_mac`, the static `ip_addresses`, `bmc_address`, and the `power_type` that MAAS holds."
  value       = { for short, host in module.host : short => host.machine }
}
