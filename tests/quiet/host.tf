# One server, written out resource by resource.

variable "mtu" { default = 9000 }
variable "root_gigabytes" { default = 30 }

resource "maas_machine" "host" {
  hostname         = "host-01"
  pxe_mac_address  = "52:54:00:a0:00:00"
  power_type       = "ipmi"
  power_parameters = jsonencode({ power_address = "192.0.2.12" })
}

resource "maas_interface_physical" "member" {
  count = 2

  machine     = maas_machine.host.id
  mac_address = "52:54:00:a0:01:0${count.index}"
  name        = "member${count.index}"
}

resource "maas_interface_bond" "bond" {
  machine = maas_machine.host.id
  name    = "bond0"
  parents = maas_interface_physical.member[*].id
  vlan    = local.untagged
  mtu     = var.mtu
}

resource "maas_interface_vlan" "back" {
  machine = maas_machine.host.id
  parent  = maas_interface_bond.bond.id
  vlan    = local.back.vlan
  mtu     = 1500
}

resource "maas_interface_bridge" "back" {
  machine = maas_machine.host.id
  name    = "br0"
  parent  = maas_interface_vlan.back.id
}

resource "maas_interface_link" "front" {
  machine           = maas_machine.host.id
  network_interface = maas_interface_bond.bond.id
  subnet            = "10.20.0.0/16"
  mode              = "STATIC"
  ip_address        = "10.20.9.1"
}

resource "maas_interface_link" "back" {
  machine           = maas_machine.host.id
  network_interface = maas_interface_bridge.back.id
  subnet            = local.back.subnet
  mode              = "STATIC"
  ip_address        = "198.51.100.1"
}

resource "maas_block_device" "boot" {
  for_each = toset(["sda", "sdb"])

  machine = maas_machine.host.id
  name    = each.key

  partitions {
    size_gigabytes = 1
    bootable       = true
    fs_type        = "fat32"
    mount_point    = each.key == "sda" ? "/boot/efi" : null
  }

  partitions {
    size_gigabytes = 80
  }
}

resource "maas_raid" "system" {
  machine    = maas_machine.host.id
  name       = "md0"
  level      = "1"
  partitions = [for disk in maas_block_device.boot : disk.partitions[1].id]
}

resource "maas_volume_group" "system" {
  machine       = maas_machine.host.id
  name          = "system"
  block_devices = [maas_raid.system.block_device_id]
}

resource "maas_logical_volume" "root" {
  machine        = maas_machine.host.id
  volume_group   = maas_volume_group.system.id
  name           = "root"
  size_gigabytes = var.root_gigabytes
  fs_type        = "ext4"
  mount_point    = "/"
}

resource "maas_tag" "role" {
  name     = "web"
  machines = [maas_machine.host.id]
}

resource "maas_instance" "host" {
  allocate_params {
    system_id = maas_machine.host.id
  }

  depends_on = [maas_interface_link.front, maas_interface_link.back]

  lifecycle {
    replace_triggered_by = [maas_interface_bond.bond, maas_logical_volume.root]
  }
}

resource "maas_machine_lock" "host" {
  machine = maas_instance.host.id
}

resource "maas_dns_record" "host" {
  fqdn = "www.maas"
  type = "A/AAAA"
  data = maas_interface_link.front.ip_address
}
