variable "records" {}

resource "maas_dns_domain" "it" {
  name          = "${local.prefix}.test"
  authoritative = true
}

resource "maas_dns_record" "each" {
  for_each = var.records

  name   = each.value.name
  type   = each.value.type
  data   = each.value.data
  domain = maas_dns_domain.it.name
}
