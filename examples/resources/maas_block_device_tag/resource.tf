resource "maas_block_device" "data" {
  machine = "node-0001"
  name    = "sdb"
}

resource "maas_block_device_tag" "data" {
  machine         = maas_block_device.data.machine
  block_device_id = maas_block_device.data.id
  tags            = ["ssd", "ceph"]
}
