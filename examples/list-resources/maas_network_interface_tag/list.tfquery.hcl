list "maas_network_interface_tag" "zone_a" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
