# On a running host, each layer below is one edit window: NICs, then bonds, then VLAN interfaces
# and links together, then links on VLAN interfaces.

resource "maas_machine" "this" {
  hostname        = local.hostname
  domain          = local.domain
  architecture    = var.maas_arch
  zone            = try(var.vars.maas_zone, null)
  pool            = try(var.vars.maas_machine_pool, null)
  pxe_mac_address = local.boot_mac
  mac_addresses   = var.maas_allow_create_physical ? [for mac in keys(local.physical) : mac if mac != local.boot_mac] : null
  deployed        = var.maas_deployed
  keep_on_destroy = local.keep

  # The resources below manage these. Here they tell a repaired server from another one.
  known_mac_addresses = keys(local.physical)
  known_bmc_address   = local.bmc_address

  replaced_mac_addresses = try(var.vars.replaced_mac_addresses, null)

  lifecycle {
    # After registration, the NICs are maas_interface_physical's.
    ignore_changes = [mac_addresses, deployed]

    precondition {
      condition     = length(local.problems) == 0
      error_message = join("\n", formatlist("Host %s: %s.", var.name, local.problems))
    }
  }
}

resource "maas_interface_physical" "this" {
  for_each = local.physical

  machine         = maas_machine.this.id
  mac_address     = each.key
  name            = each.value.name
  mtu             = each.value.mtu
  vlan            = each.value.vlan_id
  supersedes      = contains(local.linked_macs, each.key) ? local.unlisted_addresses : null
  keep_on_destroy = local.keep

  lifecycle {
    precondition {
      condition     = var.maas_allow_create_physical ? true : contains(maas_machine.this.network_interfaces, each.key)
      error_message = "Host ${var.name}: MAAS knows no NIC ${each.key}, and `maas_allow_create_physical` is false. Commission the host, or allow it."
    }
  }
}

resource "maas_interface_bond" "this" {
  for_each = { for key, port in local.ports : key => port if port.is_bond }

  machine         = maas_machine.this.id
  name            = each.key
  parents         = [for mac in each.value.members : maas_interface_physical.this[mac].mac_address]
  bond_mode       = each.value.mode
  mtu             = each.value.mtu
  vlan            = each.value.vlan_id
  supersedes      = contains(local.linked_ports, each.key) ? local.unlisted_addresses : null
  link_speed      = each.value.link_speed
  link_connected  = each.value.link_speed == null ? null : true # MAAS keeps a speed only for a connected link.
  keep_on_destroy = local.keep
}

locals {
  port_ids = {
    for key, port in local.ports : key => port.is_bond ? maas_interface_bond.this[key].id : maas_interface_physical.this[port.mac].id
  }
}

resource "maas_interface_vlan" "this" {
  for_each = local.tagged

  machine         = maas_machine.this.id
  parent          = local.port_ids[each.value.port]
  vlan            = each.value.vlan_id
  keep_on_destroy = local.keep
}

# An address in another subnet is another link. A kept link is only forgotten, so the new one has to
# remove the address that the host is moving from. If the port changes its VLAN, the port does.
locals {
  linked_ports       = [for link in values(local.links) : link.is_tagged ? local.tagged[link.interface].port : link.interface]
  linked_macs        = [for key in local.linked_ports : try(local.ports[key].mac, "")]
  listed_addresses   = [for ip in compact(values(local.links)[*].ip) : cidrhost("${ip}/${strcontains(ip, ":") ? 128 : 32}", 0)]
  unlisted_addresses = local.keep ? setsubtract(maas_machine.this.ip_addresses, local.listed_addresses) : null
}

resource "maas_interface_link" "native" {
  for_each = { for key, link in local.links : key => link if !link.is_tagged }

  machine           = maas_machine.this.id
  network_interface = local.port_ids[each.value.interface]
  subnet            = each.value.subnet.id
  mode              = each.value.mode
  ip_address        = each.value.ip
  supersedes        = local.unlisted_addresses
  keep_on_destroy   = local.keep

  lifecycle {
    ignore_changes = [supersedes]
  }
}

resource "maas_interface_link" "tagged" {
  for_each = { for key, link in local.links : key => link if link.is_tagged }

  machine           = maas_machine.this.id
  network_interface = maas_interface_vlan.this[each.value.interface].id
  subnet            = each.value.subnet.id
  mode              = each.value.mode
  ip_address        = each.value.ip
  supersedes        = local.unlisted_addresses
  keep_on_destroy   = local.keep

  lifecycle {
    ignore_changes = [supersedes]
  }
}

locals {
  power_type       = try(coalesce(var.vars.power_type), "ipmi")
  own_parameters   = try(var.vars.power_parameters, null)
  boot_type        = local.power_type == "ipmi" ? var.maas_power_boot_type : null
  power_parameters = try(merge({ power_boot_type = coalesce(local.boot_type) }, local.own_parameters), local.own_parameters)

  # Secrets that the inventory holds stay out of the state too.
  inventory_secrets = {
    for key in try(keys(local.power_parameters), []) : key => local.power_parameters[key]
    if can(regex("^k_g$|pass|secret|token|key|_uri", key))
  }
}

resource "maas_power" "this" {
  count = local.bmc_address == null ? 0 : 1

  machine            = maas_machine.this.id
  power_type         = local.power_type
  address            = local.bmc_address
  username           = var.bmc_user.username
  parameters         = try({ for key, value in local.power_parameters : key => value if !can(local.inventory_secrets[key]) }, local.power_parameters)
  parameters_wo      = merge(local.inventory_secrets, var.bmc_secrets)
  password_wo        = var.bmc_password
  fallback_to_manual = true

  # Moving to a group's or the host's own credentials tries the BMC again, even at equal versions.
  password_wo_version = var.bmc_user.version + (var.bmc_user.key == "default" ? 0 : var.bmc_user.key == local.hostname ? 2e9 : 1e9)

  # Last, so that the first edit windows have no BMC to detach and put back.
  depends_on = [maas_interface_vlan.this, maas_interface_link.native, maas_interface_link.tagged]
}

resource "maas_dns_record" "this" {
  for_each = { for domain, addresses in local.record_addresses : domain => addresses if length(addresses) > 0 }

  type            = "A/AAAA"
  name            = local.hostname
  domain          = each.key
  data            = join(" ", each.value)
  keep_on_destroy = local.keep

  # After the links and the BMC, so that it shares their addresses and reserves none of its own.
  depends_on = [maas_machine.this, maas_interface_link.native, maas_interface_link.tagged, maas_power.this]
}
