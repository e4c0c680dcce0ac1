resource "maas_block_device" "boot" {
  machine        = "node-0001"
  name           = "sda"
  is_boot_device = true

  partitions {
    size_gigabytes = 1
    bootable       = true
    fs_type        = "fat32"
    mount_point    = "/boot/efi"
  }

  partitions {
    size_gigabytes = 99
    fs_type        = "xfs"
    mount_point    = "/"
    mount_options  = "noatime"
  }
}
