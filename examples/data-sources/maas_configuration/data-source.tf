data "maas_configuration" "release" {
  key = "default_distro_series"
}

output "default_release" {
  value = data.maas_configuration.release.value
}
