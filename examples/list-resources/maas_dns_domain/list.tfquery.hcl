list "maas_dns_domain" "all" {
  provider = maas
  limit    = 1000
}
