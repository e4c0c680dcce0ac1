list "maas_space" "all" {
  provider = maas
  limit    = 1000
}
