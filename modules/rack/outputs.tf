output "hosts" {
  description = "By hostname: each host's `system_id`, `profile`, `fqdn`, primary `ip_address` and all its `ip_addresses`."
  value = {
    for hostname, host in maas_instance.host : hostname => {
      system_id    = host.id
      profile      = local.profile_names[hostname]
      fqdn         = host.fqdn
      ip_address   = host.ip_address
      ip_addresses = host.ip_addresses
    }
  }
}

output "addresses" {
  description = "By hostname: each host's primary address, for DNS records."
  value       = { for hostname, host in maas_instance.host : hostname => host.ip_address }
}

output "addresses_by_profile" {
  description = "By profile: its hosts' primary addresses, in the order of their names, for a load balancer's backends."
  value = {
    for name in keys(var.profiles) : name => [
      for hostname, host in maas_instance.host : host.ip_address if local.profile_names[hostname] == name
    ]
  }
}
