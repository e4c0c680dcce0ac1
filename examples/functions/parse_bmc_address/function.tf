locals {
  redfish = provider::maas::parse_bmc_address("redfish-virtualmedia://192.0.2.13/redfish/v1/Systems/1")
}

resource "maas_power" "node" {
  machine    = "node-0001"
  power_type = local.redfish.power_type # "redfish"
  parameters = local.redfish.parameters # { power_address = "192.0.2.13", node_id = "1" }
  username   = "admin"
  password   = "change-me"
}
