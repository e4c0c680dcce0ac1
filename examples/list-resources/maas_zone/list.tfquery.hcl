list "maas_zone" "all" {
  provider = maas
  limit    = 1000
}
