output "zone_id" {
  description = "The domain's name, for `host-a-record` and `node`. Whatever uses it waits for both domains."
  value       = maas_dns_domain.this.name

  depends_on = [maas_dns_domain.apps]
}

output "domain_ids" {
  description = "MAAS's ids of both domains, by name."
  value       = { for domain in [maas_dns_domain.this, maas_dns_domain.apps] : domain.name => domain.id }
}
