list "maas_resource_pool" "all" {
  provider = maas
  limit    = 1000
}
