resource "maas_volume_group" "data" {
  machine       = "node-0001"
  name          = "data"
  block_devices = ["sdb"]
}
