# One host, in the arguments that this provider and canonical/maas share.

variable "number" {
  type = number
}

variable "site" {
  type = object({ by_hostname = bool, fabric = string, untagged = number, tagged = list(number), subnet = string })
}

variable "mtu" {
  type = number
}

locals {
  macs    = [for nic in range(3) : format("52:54:02:%02x:%02x:%02x", floor(var.number / 256), var.number % 256, nic)]
  machine = var.site.by_hostname ? maas_machine.this.hostname : maas_machine.this.id
}

resource "maas_machine" "this" {
  hostname        = format("host-%04d", var.number)
  pxe_mac_address = local.macs[0]
  power_type      = "ipmi"
  power_parameters = jsonencode({
    power_address = "10.253.${floor(var.number / 50)}.${var.number % 50 + 1}"
    power_user    = "admin"
    power_pass    = "secret"
  })
}

resource "maas_network_interface_physical" "this" {
  count = 3

  machine     = local.machine
  mac_address = local.macs[count.index]
  name        = "eth${count.index}"
  vlan        = var.site.untagged
  mtu         = count.index == 0 ? var.mtu : 1500
}

resource "maas_network_interface_bond" "this" {
  machine   = local.machine
  name      = "bond0"
  parents   = slice(maas_network_interface_physical.this[*].name, 1, 3)
  bond_mode = "802.3ad"
  vlan      = var.site.untagged
}

resource "maas_network_interface_vlan" "this" {
  count = 2

  machine = local.machine
  parent  = maas_network_interface_bond.this.name
  fabric  = var.site.fabric
  vlan    = var.site.tagged[count.index]
}

resource "maas_network_interface_link" "this" {
  machine           = local.machine
  network_interface = maas_network_interface_bond.this.id
  subnet            = var.site.subnet
  mode              = "STATIC"
  ip_address        = cidrhost(var.site.subnet, 256 + var.number)
}
