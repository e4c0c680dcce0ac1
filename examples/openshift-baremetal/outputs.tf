output "install_config" {
  description = "`install-config.yaml` as JSON, which is YAML too, without the BMC password and the pull secret."
  value       = jsonencode(yamldecode(module.install_config.install_config))
  sensitive   = true
}

output "vips" {
  description = "The API's and the ingress address, by DNS name."
  value       = module.vips.ip_addresses_by_hostname
}
