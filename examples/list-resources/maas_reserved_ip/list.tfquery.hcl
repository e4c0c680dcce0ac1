list "maas_reserved_ip" "all" {
  provider = maas
  limit    = 1000
}
