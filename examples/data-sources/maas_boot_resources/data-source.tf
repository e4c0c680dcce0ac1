data "maas_boot_resources" "noble" {
  os      = "ubuntu"
  release = "noble"
}

output "kernels" {
  value = data.maas_boot_resources.noble.boot_resources[*].architecture
}
