data "maas_boot_source" "main" {}

output "image_server" {
  value = data.maas_boot_source.main.url
}
