locals {
  wildcards = { for fqdn, addresses in var.records : fqdn => addresses if startswith(fqdn, "*.") }
}

# MAAS makes a PTR record for each address, and BIND rejects a reverse zone with a wildcard in one.
# So the addresses go on a name that the wildcard covers anyway, and the wildcard is its alias.
resource "maas_dns_record" "wildcard_target" {
  for_each = local.wildcards

  type   = "A/AAAA"
  name   = "wildcard-target"
  domain = trimprefix(each.key, "*.")
  data   = each.value
  ttl    = var.ttl
}

resource "maas_dns_record" "this" {
  for_each = var.records

  type   = startswith(each.key, "*.") ? "CNAME" : "A/AAAA"
  name   = each.key == var.zone_id ? "@" : split(".", each.key)[0]
  domain = each.key == var.zone_id ? var.zone_id : regex("^[^.]*\\.(.*)$", each.key)[0]
  data   = startswith(each.key, "*.") ? maas_dns_record.wildcard_target[each.key].name : each.value
  ttl    = var.ttl
}
