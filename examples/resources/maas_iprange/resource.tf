resource "maas_subnet" "front" {
  cidr       = "192.0.2.0/24"
  gateway_ip = "192.0.2.1"
}

resource "maas_iprange" "switches" {
  subnet   = maas_subnet.front.id
  start_ip = "192.0.2.2"
  end_ip   = "192.0.2.9"
}

# Any four free addresses in a row. They are in maas_iprange.vips.addresses.
resource "maas_iprange" "vips" {
  subnet     = maas_subnet.front.id
  size       = 4
  depends_on = [maas_iprange.switches]
}
