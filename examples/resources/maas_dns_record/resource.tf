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

# A wildcard is an alias for a name with addresses.
resource "maas_dns_record" "apps" {
  type = "CNAME"
  fqdn = "*.apps.${maas_dns_domain.lab.name}"
  data = maas_dns_record.api.fqdn
}

resource "maas_dns_record" "mail" {
  type = "MX"
  fqdn = maas_dns_domain.lab.name
  data = "10 mail.example.org"
}

resource "maas_dns_record" "dmarc" {
  type = "TXT"
  fqdn = "_dmarc.${maas_dns_domain.lab.name}"
  data = "v=DMARC1; p=none"
}
