output "nodes" {
  description = "By name: each node's `system_id`, `fqdn`, `ip_address` and `zone`."
  value       = module.pool.nodes
}
