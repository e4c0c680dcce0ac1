list "maas_instance" "mine" {
  provider = maas
  limit    = 10000

  config {
    pool = "default"
  }
}
