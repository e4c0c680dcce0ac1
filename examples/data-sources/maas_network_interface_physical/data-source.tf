data "maas_network_interface_physical" "boot" {
  machine = "node-0001"
  name    = "eth0"
}

output "boot_mac" {
  value = data.maas_network_interface_physical.boot.mac_address
}
