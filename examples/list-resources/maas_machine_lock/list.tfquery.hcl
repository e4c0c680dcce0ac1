list "maas_machine_lock" "all" {
  provider = maas
  limit    = 10000
}
