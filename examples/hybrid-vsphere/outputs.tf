output "haproxy_config" {
  description = "The load balancer's current configuration. Its backends reach it through DNS."
  value       = module.lb.haproxy_config
}

output "inventory_yaml" {
  description = "Every node, metal and virtual, as YAML."
  value       = module.inventory.inventory_yaml
}

output "ip_addresses" {
  description = "Each node's address, by hostname."
  value       = local.addresses
}
