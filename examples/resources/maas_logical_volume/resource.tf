resource "maas_volume_group" "data" {
  machine       = "node-0001"
  name          = "data"
  block_devices = ["sdb"]
}

resource "maas_logical_volume" "srv" {
  machine        = maas_volume_group.data.machine
  volume_group   = maas_volume_group.data.id
  name           = "srv"
  size_gigabytes = 50
  fs_type        = "xfs"
  mount_point    = "/srv"
}
