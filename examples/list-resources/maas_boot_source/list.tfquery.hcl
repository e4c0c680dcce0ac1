list "maas_boot_source" "all" {
  provider = maas
  limit    = 1000
}
