data "maas_block_device" "data" {
  machine = "node-0001"
  name    = "sdb"
}

output "stable_path" {
  value = data.maas_block_device.data.id_path
}
