list "maas_fabric" "all" {
  provider = maas
  limit    = 1000
}
