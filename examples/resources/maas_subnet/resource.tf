resource "maas_fabric" "lab" {
  name = "lab"
}

resource "maas_vlan" "front" {
  fabric = maas_fabric.lab.id
  vid    = 100
}

resource "maas_subnet" "front" {
  cidr        = "192.0.2.0/24"
  vlan        = maas_vlan.front.id
  gateway_ip  = "192.0.2.1"
  dns_servers = ["192.0.2.53"]
}
