list "maas_block_device" "zone_a" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
