resource "maas_fabric" "storage" {
  name = "storage"
}

resource "maas_machine" "storage" {
  hostname        = "storage-01"
  pxe_mac_address = "52:54:00:a0:01:01"
}

resource "maas_interface_physical" "storage" {
  machine     = maas_machine.storage.id
  mac_address = "52:54:00:a0:01:02"
  name        = "storage0"
  vlan        = maas_fabric.storage.default_vlan_id
  mtu         = 9000
  tags        = ["25g"]
}
