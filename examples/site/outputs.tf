output "releases" {
  description = "The values of `distro_series` that can now be deployed."
  value       = [for selection in maas_boot_source_selection.ubuntu : selection.release]
}
