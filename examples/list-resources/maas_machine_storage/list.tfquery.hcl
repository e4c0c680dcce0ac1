list "maas_machine_storage" "selected" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
