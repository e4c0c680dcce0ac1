list "maas_vm_host" "all" {
  provider = maas
  limit    = 1000
}
