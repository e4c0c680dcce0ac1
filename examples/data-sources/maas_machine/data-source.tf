data "maas_machine" "node" {
  hostname = "node-0001"
}

output "macs" {
  value = { for nic in data.maas_machine.node.network_interfaces : nic.name => nic.mac_address }
}
