data "maas_boot_source" "main" {}

data "maas_boot_source_selection" "noble" {
  boot_source = data.maas_boot_source.main.id
  os          = "ubuntu"
  release     = "noble"
}

output "architectures" {
  value = data.maas_boot_source_selection.noble.arches
}
