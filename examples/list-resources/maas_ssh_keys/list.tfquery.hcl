list "maas_ssh_keys" "all" {
  provider = maas
  limit    = 1000
}
