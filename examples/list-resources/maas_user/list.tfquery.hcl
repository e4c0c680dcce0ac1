list "maas_user" "all" {
  provider = maas
  limit    = 1000
}
