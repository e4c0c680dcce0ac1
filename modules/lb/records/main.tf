resource "terraform_data" "list" {
  for_each = var.records

  input = each.value
}

resource "maas_dns_record" "this" {
  for_each = var.records

  type   = "TXT"
  name   = each.key
  domain = var.zone_id
  data   = each.value
  ttl    = 10

  lifecycle {
    # MAAS before 3.7 turns an edit in place into an update that BIND refuses, with the rest of its batch.
    replace_triggered_by = [terraform_data.list[each.key]]
  }
}
