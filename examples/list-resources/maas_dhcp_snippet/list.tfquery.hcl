list "maas_dhcp_snippet" "all" {
  provider = maas
  limit    = 1000
}
