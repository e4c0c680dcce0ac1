resource "maas_subnet" "office" {
  cidr = "192.0.2.0/24"
}

resource "maas_reserved_ip" "printer" {
  subnet      = maas_subnet.office.id
  ip          = "192.0.2.9"
  mac_address = "52:54:00:5e:00:09"
  comment     = "Printer"
}
