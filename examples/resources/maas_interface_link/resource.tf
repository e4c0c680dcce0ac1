resource "maas_subnet" "v4" {
  cidr       = "192.0.2.0/24"
  gateway_ip = "192.0.2.1"
}

resource "maas_subnet" "v6" {
  cidr = "2001:db8::/64"
}

resource "maas_interface_link" "v4" {
  machine           = "node-0001"
  network_interface = "eth1"
  subnet            = maas_subnet.v4.id
  mode              = "STATIC"
  ip_address        = "192.0.2.21"
  default_gateway   = true
}

resource "maas_interface_link" "v6" {
  machine           = "node-0001"
  network_interface = "eth1"
  subnet            = maas_subnet.v6.id
}
