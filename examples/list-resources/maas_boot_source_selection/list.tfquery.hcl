list "maas_boot_source_selection" "all" {
  provider = maas
  limit    = 1000
}
