resource "maas_fabric" "storage" {
  name = "storage"
}

resource "maas_interface_physical" "storage" {
  machine     = "node-0001"
  mac_address = "52:54:01:00:01:01"
  name        = "storage0"
  vlan        = maas_fabric.storage.default_vlan_id
  mtu         = 9000
  tags        = ["25g"]
}
