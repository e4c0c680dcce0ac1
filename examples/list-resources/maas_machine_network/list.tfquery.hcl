list "maas_machine_network" "selected" {
  provider = maas
  limit    = 10000

  config {
    hostnames = ["node-0001", "node-0002"]
  }
}
