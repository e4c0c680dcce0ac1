locals {
  redfish = provider::maas::parse_bmc_address("redfish-virtualmedia://192.0.2.13/redfish/v1/Systems/1")
}

resource "maas_machine" "node" {
  pxe_mac_address = "52:54:00:a0:03:01"
}

resource "maas_power" "node" {
  machine    = maas_machine.node.id
  power_type = local.redfish.power_type # "redfish"
  parameters = local.redfish.parameters # { power_address = "192.0.2.13", node_id = "1" }
  username   = "admin"
  password   = "change-me"
}
