list "maas_vlan" "all" {
  provider = maas
  limit    = 1000
}
