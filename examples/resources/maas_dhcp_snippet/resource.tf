resource "maas_subnet" "guests" {
  cidr = "192.0.2.0/24"
}

resource "maas_dhcp_snippet" "leases" {
  name   = "short-leases"
  subnet = maas_subnet.guests.id
  value  = <<-END
    default-lease-time 600;
    max-lease-time 1800;
  END
}
