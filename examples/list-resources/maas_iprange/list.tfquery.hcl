list "maas_iprange" "all" {
  provider = maas
  limit    = 1000
}
