list "maas_block_device_tag" "zone_a" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
