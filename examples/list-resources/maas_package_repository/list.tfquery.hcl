list "maas_package_repository" "all" {
  provider = maas
  limit    = 1000
}
