list "maas_vlan_dhcp" "all" {
  provider = maas
  limit    = 1000
}
