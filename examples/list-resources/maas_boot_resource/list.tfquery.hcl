list "maas_boot_resource" "all" {
  provider = maas
  limit    = 1000
}
