output "ip_addresses" {
  description = "The addresses, in the order of `hostnames`."
  value       = [for hostname in var.hostnames : local.addresses[hostname]]
}

output "ip_addresses_by_hostname" {
  description = "The same addresses, by hostname."
  value       = local.addresses
}
