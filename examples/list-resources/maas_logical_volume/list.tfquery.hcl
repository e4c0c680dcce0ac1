list "maas_logical_volume" "zone_a" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
