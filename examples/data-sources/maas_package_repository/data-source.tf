data "maas_package_repository" "ubuntu" {
  name = "main_archive"
}

output "mirror" {
  value = data.maas_package_repository.ubuntu.url
}
