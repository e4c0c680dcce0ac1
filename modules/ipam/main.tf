locals {
  static = {
    for index, address in var.static_ip_addresses : var.hostnames[index] => address if address != null && address != ""
  }

  unmanaged = "MAAS does not manage ${var.machine_cidr}. There a reserved range is what it hands out, so it would protect nothing. Set `managed = true` on the subnet."
}

# Only for the check. Its id would be unknown whenever the read is deferred, and replace every range.
data "maas_subnet" "this" {
  cidr = var.machine_cidr
}

resource "maas_iprange" "static" {
  for_each = local.static

  subnet   = var.machine_cidr
  start_ip = each.value
  end_ip   = each.value
  comment  = each.key

  lifecycle {
    precondition {
      condition     = data.maas_subnet.this.managed
      error_message = local.unmanaged
    }
  }
}

resource "maas_iprange" "picked" {
  for_each = setsubtract(var.hostnames, keys(local.static))

  subnet  = var.machine_cidr
  size    = 1
  comment = each.key

  # Otherwise this could pick an address that another host is about to ask for.
  depends_on = [maas_iprange.static]

  lifecycle {
    precondition {
      condition     = data.maas_subnet.this.managed
      error_message = local.unmanaged
    }
  }
}

locals {
  addresses = { for hostname, range in merge(maas_iprange.static, maas_iprange.picked) : hostname => range.start_ip }
}
