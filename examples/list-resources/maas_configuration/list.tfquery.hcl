list "maas_configuration" "all" {
  provider = maas
  limit    = 1000
}
