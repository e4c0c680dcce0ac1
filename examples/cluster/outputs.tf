output "haproxy_config" {
  description = "The load balancer's current configuration. Its backends reach it through DNS."
  value       = module.lb.haproxy_config
}

output "inventory_yaml" {
  description = "Every node, metal and virtual, as YAML."
  value       = module.inventory.inventory_yaml
}

output "ansible_inventory" {
  description = "The same nodes as an Ansible inventory."
  value       = module.inventory.ansible_inventory
}

output "lb_ip_address" {
  description = "The address behind `api`, `api-int` and `*.apps`."
  value       = local.lb_address
}

output "system_ids" {
  description = "MAAS's id of each node that it deploys, by hostname."
  value       = { for name, node in module.node : name => node.system_id }
}
