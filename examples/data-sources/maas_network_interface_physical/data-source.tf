data "maas_network_interface_physical" "boot" {
  machine = "node-0001"
  name    = "eth0"
}
