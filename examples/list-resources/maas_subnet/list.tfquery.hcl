list "maas_subnet" "all" {
  provider = maas
  limit    = 1000
}
