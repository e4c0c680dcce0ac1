resource "maas_fabric" "lab" {
  name = "lab"
}

resource "maas_vlan" "front" {
  fabric = maas_fabric.lab.id
  vid    = 100
}

resource "maas_subnet" "front" {
  cidr = "192.0.2.0/24"
  vlan = maas_vlan.front.id
}

resource "maas_iprange" "pool" {
  subnet   = maas_subnet.front.id
  type     = "dynamic"
  start_ip = "192.0.2.200"
  end_ip   = "192.0.2.250"
}

resource "maas_vlan_dhcp" "front" {
  fabric                  = maas_fabric.lab.id
  vlan                    = maas_vlan.front.vid
  primary_rack_controller = "rack-1"
  ip_ranges               = [maas_iprange.pool.id]
}
