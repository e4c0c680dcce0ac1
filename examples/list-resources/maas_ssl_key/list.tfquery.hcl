list "maas_ssl_key" "all" {
  provider = maas
  limit    = 1000
}
