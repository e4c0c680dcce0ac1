list "maas_vm_host_machine" "all" {
  provider = maas
  limit    = 1000
}
