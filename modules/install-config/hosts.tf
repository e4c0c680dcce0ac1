data "maas_machine" "this" {
  # Chosen by what the host leaves out, because `machine` may be unknown until apply.
  for_each = { for name, host in var.hosts : name => host if host.bmc_address == null || host.boot_mac == null }

  machine = each.value.machine

  lifecycle {
    postcondition {
      condition     = each.value.bmc_address != null || contains(["ipmi", "redfish"], self.power_type)
      error_message = "Host ${each.key}: its power type in MAAS is \"${self.power_type}\", not ipmi or redfish. Set its BMC there, or give `bmc_address`."
    }
  }
}

locals {
  bmc_addresses = {
    for name, host in var.hosts : name => host.bmc_address != null ? host.bmc_address : provider::maas::bmc_address(
      coalesce(host.bmc_scheme, data.maas_machine.this[name].power_type == "redfish" ? "redfish-virtualmedia" : "ipmi"),
      {
        power_address = data.maas_machine.this[name].bmc_address
        node_id       = nonsensitive(try(jsondecode(data.maas_machine.this[name].power_parameters).node_id, ""))
      },
    )
  }

  boot_macs = {
    for name, host in var.hosts : name => provider::maas::normalize_mac(host.boot_mac != null ? host.boot_mac : data.maas_machine.this[name].pxe_mac_address)
  }

  # Text that is not YAML becomes null, so that a rule can name its host without quoting it.
  network_configs = { for name, host in var.hosts : name => try(yamldecode(host.network_config), null) }

  masters = [for name, host in var.hosts : name if host.role == "master"]
  workers = [for name, host in var.hosts : name if host.role == "worker"]

  hosts = [
    for name in concat(local.masters, local.workers) : merge(
      {
        name           = name
        role           = var.hosts[name].role
        bootMACAddress = local.boot_macs[name]
        bmc = merge(
          { for key, value in try(var.bmc_credentials[name], var.bmc_credentials.default, {}) : key => value if value != null },
          { address = local.bmc_addresses[name] },
          var.verify_bmc_certificates || startswith(local.bmc_addresses[name], "ipmi:") ? {} : { disableCertificateVerification = true },
        )
      },
      var.hosts[name].boot_mode == null ? {} : { bootMode = var.hosts[name].boot_mode },
      var.hosts[name].root_device == null ? {} : { rootDeviceHints = { deviceName = "/dev/${trimprefix(var.hosts[name].root_device, "/dev/")}" } },
      { for key, value in { networkConfig = local.network_configs[name] } : key => value if value != null },
    )
  ]
}
