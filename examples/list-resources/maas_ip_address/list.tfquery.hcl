list "maas_ip_address" "mine" {
  provider = maas
  limit    = 1000

  config {
    subnet = "10.20.0.0/16"
  }
}
