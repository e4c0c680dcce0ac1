resource "maas_dns_domain" "lab" {
  name          = "lab.example"
  authoritative = true
}

resource "maas_dns_record" "api" {
  type   = "A/AAAA"
  name   = "api"
  domain = maas_dns_domain.lab.name
  data   = "192.0.2.10 2001:db8::10"
  ttl    = 60
}

resource "maas_dns_record" "console" {
  type = "CNAME"
  fqdn = "console.${maas_dns_domain.lab.name}"
  data = "${maas_dns_record.api.fqdn}."
}

# A wildcard with addresses must be directly in a domain.
resource "maas_dns_domain" "apps" {
  name          = "apps.${maas_dns_domain.lab.name}"
  authoritative = true
}

resource "maas_dns_record" "apps" {
  type = "A"
  fqdn = "*.${maas_dns_domain.apps.name}"
  data = "192.0.2.10"
}
