list "maas_tag" "all" {
  provider = maas
  limit    = 1000
}
