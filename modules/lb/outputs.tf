output "haproxy_config" {
  description = "The current configuration, which `sudo update-haproxy` on the load balancer takes as its input."
  value       = local.haproxy_config

  precondition {
    condition     = !contains([for address in flatten(values(local.pools)) : local.canonical[address]], local.canonical[var.lb_ip_address])
    error_message = "`lb_ip_address` is also a backend, so HAProxy would pass each connection to itself."
  }
}

# MAAS would give each address of an A record one more PTR record, and so a node a second reverse name.
output "backend_records" {
  description = "The text of the TXT records that list the backends, by name, for `lb/records`."
  value       = { for name, addresses in local.pools : name => join(" ", concat(["backends"], addresses)) }

  precondition {
    condition     = !local.follows_dns || alltrue([for addresses in values(local.pools) : length(addresses) <= 1000])
    error_message = "A DNS record holds at most 1000 backends. For more, leave out `cluster_domain`, and send `haproxy_config` over SSH."
  }
}

output "user_data" {
  description = "Cloud-init that installs HAProxy, that configuration, `update-haproxy` and, with `cluster_domain`, `follow-backends`, on Ubuntu or Debian."
  value       = "#cloud-config\n${yamlencode(local.cloud_config)}"
}
