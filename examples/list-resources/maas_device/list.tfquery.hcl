list "maas_device" "all" {
  provider = maas
  limit    = 1000
}
