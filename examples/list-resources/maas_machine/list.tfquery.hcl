list "maas_machine" "selected" {
  provider = maas
  limit    = 10000

  config {
    zone = "zone-a"
  }
}
