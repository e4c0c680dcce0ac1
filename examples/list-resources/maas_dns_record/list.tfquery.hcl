list "maas_dns_record" "aliases" {
  provider = maas
  limit    = 10000

  config {
    domain = "maas"
    type   = "CNAME"
  }
}
