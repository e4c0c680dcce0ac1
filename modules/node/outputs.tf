output "system_id" {
  description = "MAAS's id of the machine."
  value       = maas_instance.this.id
}

output "fqdn" {
  description = "Its name in DNS."
  value       = maas_instance.this.fqdn
}

output "ip_address" {
  description = "Its primary address."
  value       = maas_instance.this.ip_address
}

output "zone" {
  description = "The zone that it is in."
  value       = maas_instance.this.zone
}
