list "maas_interface_vlan" "selected" {
  provider = maas
  limit    = 10000

  config {
    hostnames = ["node-0001", "node-0002"]
  }
}
