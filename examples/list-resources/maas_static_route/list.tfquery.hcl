list "maas_static_route" "all" {
  provider = maas
  limit    = 1000
}
