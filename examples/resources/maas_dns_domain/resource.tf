resource "maas_dns_domain" "lab" {
  name          = "lab.example"
  ttl           = 300
  authoritative = true
}
