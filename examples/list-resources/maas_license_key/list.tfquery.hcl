list "maas_license_key" "all" {
  provider = maas
  limit    = 1000
}
