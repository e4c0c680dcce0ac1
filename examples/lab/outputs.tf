output "machines" {
  description = "Each host's system id, FQDN, addresses and power type."
  value       = module.hosts.machines
}

output "subnet_ids" {
  description = "Subnet ids by CIDR."
  value       = module.site.subnet_ids
}

output "unlisted_hosts" {
  description = "With `maas_delete_hosts`, the machines in MAAS that the inventory does not list. They are left alone."
  value       = module.hosts.unlisted_hosts
}
