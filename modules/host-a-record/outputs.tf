output "fqdns" {
  description = "The records' names, sorted. Whatever uses one waits for the records."
  value       = keys(maas_dns_record.this)
}
