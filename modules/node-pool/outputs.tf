output "nodes" {
  description = "By name: each node's `system_id`, `fqdn`, `ip_address` and `zone`."
  value = {
    for key, node in maas_instance.node : local.nodes[key].name => {
      system_id  = node.id
      fqdn       = node.fqdn
      ip_address = local.nodes[key].address
      zone       = node.zone
    }
  }
}

output "tag" {
  description = "The tag that the pool's machines carry in MAAS."
  value       = maas_tag.this.name
}
