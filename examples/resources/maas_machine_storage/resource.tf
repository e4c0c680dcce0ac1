# LVM on a mirror of the two smallest SSDs. Every other disk is left blank.
resource "maas_machine_storage" "osd" {
  machine = "node-0001"

  disks = {
    system = {
      match = { tags = ["ssd"], pick = "smallest" }
      count = 2
      boot  = true
      partitions = [
        { name = "efi", size = "512MiB", fs_type = "fat32", mount_point = "/boot/efi" },
        { name = "root" },
      ]
    }
  }
  raids = { md0 = { level = 1, members = ["system.root"] } }
  volume_groups = {
    vg0 = {
      members = ["md0"]
      volumes = {
        root = { size = "40GiB", fs_type = "ext4", mount_point = "/" }
        var  = { size = "25%", fs_type = "xfs", mount_point = "/var" }
      }
    }
  }
}

resource "maas_instance" "osd" {
  allocate_params {
    system_id = maas_machine_storage.osd.id
  }

  # A new layout reinstalls the host.
  lifecycle {
    replace_triggered_by = [maas_machine_storage.osd.layout_id]
  }
}
