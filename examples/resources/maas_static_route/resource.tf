resource "maas_subnet" "front" {
  cidr = "192.0.2.0/24"
}

resource "maas_subnet" "storage" {
  cidr = "198.51.100.0/24"
}

resource "maas_static_route" "storage" {
  source      = maas_subnet.front.id
  destination = maas_subnet.storage.id
  gateway_ip  = "192.0.2.254"
  metric      = 10
}
