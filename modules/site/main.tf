resource "maas_dns_domain" "this" {
  for_each = toset([for domain in compact(concat(values(local.subnets)[*].domain, values(var.maas_dns_domains))) : lower(trimsuffix(domain, "."))])

  name            = each.key
  authoritative   = true
  keep_on_destroy = var.keep_on_destroy

  lifecycle {
    ignore_changes = [is_default]
  }
}

resource "maas_space" "this" {
  for_each = toset(compact(values(local.subnets)[*].space))

  name            = each.key
  keep_on_destroy = var.keep_on_destroy
}

resource "maas_fabric" "this" {
  for_each = toset(var.maas_networking[*].fabric)

  name            = each.key
  keep_on_destroy = var.keep_on_destroy

  lifecycle {
    precondition {
      condition     = !can(local.problems[each.key])
      error_message = join("\n", try(local.problems[each.key], []))
    }
  }
}

resource "maas_vlan" "this" {
  for_each = local.addressed_vlans

  fabric          = maas_fabric.this[each.value.fabric].id
  vid             = each.value.vid
  name            = each.value.vid == 0 ? null : each.value.name # MAAS always calls VID 0 "untagged".
  description     = each.value.description
  mtu             = each.value.mtu
  space           = one([for space in each.value.spaces : maas_space.this[space].name])
  keep_on_destroy = var.keep_on_destroy

  # Under keep_on_destroy, dropping the maas_vlan_dhcp below would leave DHCP or the relay running.
  dhcp_on    = each.value.dhcp_on == false ? false : null
  relay_vlan = each.value.relay_vlan == "" ? 0 : null
}

resource "maas_subnet" "this" {
  for_each = local.subnets

  cidr            = each.key
  vlan            = maas_vlan.this[local.vlans[each.value.vlan].address].id
  gateway_ip      = each.value.gateway
  managed         = each.value.managed
  dns_servers     = try(coalescelist(each.value.dns_servers, var.maas_global_dns_servers), null)
  keep_on_destroy = var.keep_on_destroy
}

resource "maas_iprange" "reserved" {
  for_each = local.reserved_ranges

  subnet              = maas_subnet.this[each.value.subnet].id
  type                = "reserved"
  start_ip            = each.value.start_ip
  end_ip              = each.value.end_ip
  comment             = each.value.comment
  replace_overlapping = var.maas_overwrite_ipranges
  keep_on_destroy     = var.keep_on_destroy
}

resource "maas_iprange" "dynamic" {
  for_each = local.dynamic_ranges

  subnet              = maas_subnet.this[each.value.subnet].id
  type                = "dynamic"
  start_ip            = each.value.start_ip
  end_ip              = each.value.end_ip
  comment             = each.value.comment
  replace_overlapping = var.maas_overwrite_ipranges
  keep_on_destroy     = var.keep_on_destroy

  # On an unmanaged subnet, it must lie inside a reserved range.
  depends_on = [maas_iprange.reserved]
}

resource "maas_vlan_dhcp" "this" {
  for_each = { for key, vlan in local.addressed_vlans : key => vlan if vlan.dhcp_on == true || vlan.relay != null }

  fabric                    = maas_fabric.this[each.value.fabric].id
  vlan                      = maas_vlan.this[each.key].vid
  primary_rack_controller   = each.value.relay == null ? each.value.rack : null
  secondary_rack_controller = each.value.relay == null ? each.value.secondary_rack_controller : null
  relay_vlan                = each.value.relay == null ? null : maas_vlan.this[local.vlans[each.value.relay].address].id
  keep_on_destroy           = var.keep_on_destroy

  depends_on = [maas_iprange.dynamic]
}
