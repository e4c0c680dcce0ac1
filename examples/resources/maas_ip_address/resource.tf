# The next free address, with a DNS name.
resource "maas_ip_address" "vm" {
  subnet   = "10.20.0.0/16"
  hostname = "vm-1.maas"
}

# A given address, which MAAS's DHCP server hands to this MAC.
resource "maas_ip_address" "vip" {
  ip_address  = "10.20.2.10"
  mac_address = "52:54:00:aa:00:01"
}
