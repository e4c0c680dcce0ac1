# Mirrored boot disks: an EFI partition on each, and LVM on a mirror of the rest.
resource "maas_block_device" "boot" {
  for_each = toset(["sda", "sdb"])

  machine = "node-0001"
  name    = each.key

  partitions {
    size_gigabytes = 1
    bootable       = true
    fs_type        = "fat32"
    mount_point    = each.key == "sda" ? "/boot/efi" : null
  }

  partitions {
    size_gigabytes = 99
  }
}

resource "maas_raid" "system" {
  machine    = "node-0001"
  name       = "md0"
  level      = "1"
  partitions = [for disk in maas_block_device.boot : disk.partitions[1].id]
}

resource "maas_volume_group" "system" {
  machine       = "node-0001"
  name          = "system"
  block_devices = [maas_raid.system.block_device_id]
}

resource "maas_logical_volume" "root" {
  machine        = "node-0001"
  volume_group   = maas_volume_group.system.id
  name           = "root"
  size_gigabytes = 40
  fs_type        = "ext4"
  mount_point    = "/"
}
