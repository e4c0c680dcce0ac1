output "install_config" {
  description = "The text of `install-config.yaml`."
  value       = module.install_config.install_config
  sensitive   = true
}

output "vips" {
  description = "The API's and the ingress address, by DNS name."
  value       = module.vips.ip_addresses_by_hostname
}
