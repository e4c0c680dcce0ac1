list "maas_power" "zone_a" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
