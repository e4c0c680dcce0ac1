output "haproxy_config" {
  description = "The current configuration. Pipe it to `sudo update-haproxy` on the load balancer."
  value       = local.haproxy_config
}

output "user_data" {
  description = "Cloud-init that installs HAProxy, that configuration and `update-haproxy`, on Ubuntu or Debian."
  value       = "#cloud-config\n${yamlencode(local.cloud_config)}"
}
