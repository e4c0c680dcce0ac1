resource "maas_vlan" "backup" {
  fabric = "fabric-0"
  vid    = 220
}

resource "maas_interface_vlan" "backup" {
  machine = "node-0001"
  parent  = "eth1"
  vlan    = maas_vlan.backup.id
}
