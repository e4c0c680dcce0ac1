variable "guest" {}
variable "subnet" {}
variable "address" {}
variable "image" {}
variable "public_key" { default = "" }
variable "greeting" {}
variable "vlan_addresses" {}
variable "vlan_mtu" {}

data "maas_subnet" "boot" {
  cidr = var.subnet
}

resource "maas_vlan" "tagged" {
  fabric = data.maas_subnet.boot.fabric
  vid    = local.vid[0]
}

resource "maas_subnet" "tagged" {
  cidr = local.cidr[0]
  vlan = maas_vlan.tagged.id
}

module "domain" {
  source = "../../modules/cluster-domain"

  cluster_domain = "${local.prefix}.test"
}

# As in examples/cluster, a node has a record of its own name, which outlasts its installations.
module "records" {
  source = "../../modules/host-a-record"

  zone_id = module.domain.zone_id
  records = { "${local.prefix}-node.${local.prefix}.test" = var.address }
}

resource "maas_machine" "it" {
  hostname        = "${local.prefix}-guest"
  pxe_mac_address = var.guest.macs[0]

  power_type        = var.guest.power_type
  power_parameters  = jsonencode(var.guest.power_parameters)
  power_password_wo = var.guest.power_password
  skip_bmc_config   = true

  # The instance renames it. This name is only for a failed test's cleanup to find it by.
  lifecycle {
    ignore_changes = [hostname]
  }
}

resource "maas_machine_network" "it" {
  machine = maas_machine.it.id

  ethernets = {
    left  = { match = { boot = true } }
    right = { match = { mac_address = var.guest.macs[1] } }
    spare = { match = { mac_address = var.guest.macs[2] }, mtu = 1300 }
  }
  bonds = {
    bond0 = { interfaces = ["left", "right"], mode = "active-backup", bond_miimon = 200, addresses = [var.address] }
  }
  vlans = {
    "bond0.${local.vid[0]}" = { link = "bond0", id = local.vid[0], addresses = var.vlan_addresses, mtu = var.vlan_mtu }
  }

  depends_on = [maas_subnet.tagged]
}

locals {
  efi = [for _ in range(var.guest.uefi ? 1 : 0) : { name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" }]
}

resource "maas_machine_storage" "it" {
  machine = maas_machine.it.id

  disks = {
    first = {
      match      = { serial = var.guest.disks[0] }
      boot       = true
      partitions = concat(local.efi, [{ name = "root", size = "4GiB" }])
    }
    second = {
      match = { serial = var.guest.disks[1] }
      partitions = [
        { name = "root", size = "4GiB" },
        { name = "data", size = "1GiB", fs_type = "ext4", mount_point = "/srv", mount_options = "noatime", label = "data" },
      ]
    }
  }
  raids = {
    md0 = { level = 1, members = ["first.root", "second.root"], fs_type = "ext4", mount_point = "/" }
  }
}

resource "maas_instance" "it" {
  hostname = "${local.prefix}-node"
  domain   = module.domain.zone_id

  allocate_params {
    system_id = maas_machine_storage.it.id
  }

  deploy_params {
    distro_series = var.image
    user_data = "#cloud-config\n${yamlencode({
      users       = [{ name = "tester", shell = "/bin/sh", ssh_authorized_keys = [var.public_key] }]
      write_files = [{ path = "/etc/greeting", content = var.greeting }]
    })}"
  }

  reinstall {
    ready_port = 22
  }

  depends_on = [maas_machine_network.it]
}

action "maas_power_cycle" "it" {
  config {
    machine = maas_instance.it.id
  }
}
