# The same host with the whole-server types.

variable "number" {
  type = number
}

variable "site" {
  type = object({ fabric = string, subnet = string, has_bmc = bool, is_deployed = bool })
}

variable "mtu" {
  type = number
}

locals {
  macs = [for nic in range(3) : format("52:54:02:%02x:%02x:%02x", floor(var.number / 256), var.number % 256, nic)]
  bmc = jsonencode({
    power_address = "10.253.${floor(var.number / 50)}.${var.number % 50 + 1}"
    power_user    = "admin"
    power_pass    = "secret"
  })
}

resource "maas_machine" "this" {
  hostname         = format("host-%04d", var.number)
  pxe_mac_address  = local.macs[0]
  mac_addresses    = slice(local.macs, 1, 3)
  power_type       = var.site.has_bmc ? "ipmi" : null
  power_parameters = var.site.has_bmc ? local.bmc : null
}

resource "maas_machine_network" "this" {
  machine = maas_machine.this.id

  ethernets = {
    eth0 = { mtu = var.mtu, auto = var.site.is_deployed ? [var.site.subnet] : null }
    eth1 = {}
    eth2 = {}
  }
  bonds = {
    bond0 = { interfaces = ["eth1", "eth2"], mode = "802.3ad", addresses = [cidrhost(var.site.subnet, 8192 + var.number)] }
  }
  vlans = { for vid in [110, 120] : "bond0.${vid}" => { link = "bond0", id = vid } }
}

resource "maas_machine_storage" "this" {
  count = var.site.is_deployed ? 1 : 0

  machine = maas_machine.this.id
  disks = {
    system = {
      match      = { name = "sda" }
      partitions = [{ size = "1GB", fs_type = "fat32", mount_point = "/boot/efi" }, { fs_type = "xfs", mount_point = "/" }]
    }
  }
}

resource "maas_instance" "this" {
  count = var.site.is_deployed ? 1 : 0

  allocate_params {
    system_id = maas_machine_storage.this[0].id
  }

  depends_on = [maas_machine_network.this]
}
