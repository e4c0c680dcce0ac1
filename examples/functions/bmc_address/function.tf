output "bmc" {
  # idrac-virtualmedia://192.0.2.13/redfish/v1/Systems/System.Embedded.1
  value = provider::maas::bmc_address("idrac-virtualmedia", { power_address = "192.0.2.13" })
}

output "operator" {
  # ipmi://192.0.2.14?privilegelevel=OPERATOR
  value = provider::maas::bmc_address("ipmi", { power_address = "192.0.2.14", privilege_level = "OPERATOR" })
}
