resource "maas_fabric" "lab" {
  name = "lab"
}

resource "maas_vlan" "back" {
  fabric = maas_fabric.lab.id
  vid    = 200
  name   = "back"
  mtu    = 9000
}
