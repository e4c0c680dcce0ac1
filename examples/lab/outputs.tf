output "machines" {
  description = "Each host's system id, FQDN, addresses and power type."
  value       = module.hosts.machines
}

output "subnet_ids" {
  description = "Subnet ids by CIDR."
  value       = module.site.subnet_ids
}
