output "inventory" {
  description = "Control planes, workers, SSH hosts and users, required labels and the nodes that may be unavailable."
  value       = local.inventory
}

output "inventory_yaml" {
  description = "The same, as YAML."
  value       = yamlencode(local.inventory)
}

output "ansible_inventory" {
  description = "The managed nodes as an Ansible inventory in YAML, in the groups `control_planes`, `workers` and `others`."
  value       = yamlencode(local.ansible_inventory)
}

output "required_node_labels" {
  description = "Labels by node, for the `for_each` of `kubernetes_labels`. Nodes without labels are left out."
  value       = local.labels
}
