resource "maas_api_key" "monitoring" {
  name = "monitoring"

  # `terraform apply -replace` then rotates it.
  lifecycle {
    create_before_destroy = true
  }
}

output "monitoring_key" {
  value     = maas_api_key.monitoring.key
  sensitive = true
}
