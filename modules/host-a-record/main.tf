resource "maas_dns_record" "this" {
  for_each = var.records

  type   = "A/AAAA"
  name   = each.key == var.zone_id ? "@" : split(".", each.key)[0]
  domain = each.key == var.zone_id ? var.zone_id : regex("^[^.]*\\.(.*)$", each.key)[0]
  data   = each.value
  ttl    = var.ttl
}
