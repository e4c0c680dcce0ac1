variables {
  cluster_name    = "prod"
  base_domain     = "example.test"
  machine_cidrs   = ["192.0.2.0/24"]
  api_vips        = ["192.0.2.5"]
  ingress_vips    = ["192.0.2.6"]
  bmc_credentials = { default = { username = "admin", password = "secret" } }
  hosts           = { a = { role = "master", machine = "node-0001" } }
}

run "refuses_ipmi_without_a_provisioning_network" {
  command = plan

  expect_failures = [output.install_config]
}

run "refuses_a_vip_outside_its_network" {
  command = plan

  variables {
    api_vips = ["2001:db8::5"]
    hosts    = { a = { role = "master", machine = "node-0001", bmc_scheme = "idrac-virtualmedia" } }
  }

  expect_failures = [var.api_vips]
}

run "takes_the_host_from_maas" {
  variables {
    provisioning_network = {}
  }

  assert {
    condition = yamldecode(output.install_config).platform.baremetal.hosts == [{
      name           = "a"
      role           = "master"
      bootMACAddress = "52:54:01:00:01:00"
      bmc            = { address = "ipmi://${data.maas_machine.this["a"].bmc_address}", username = "admin", password = "secret" }
    }]
    error_message = "The host has its machine's boot MAC and BMC, and no key that was not asked for."
  }
}

run "writes_static_addresses_and_an_unmanaged_network" {
  variables {
    provisioning_network = { managed = false }
    bootstrap            = { external_ip = "192.0.2.9", external_gateway = "192.0.2.1", external_dns = "192.0.2.53" }
    hosts = {
      a = { role = "master", machine = "node-0001", network_config = "interfaces: [{ name: '0123', description: 'no', mtu: 9000, ipv4: { dhcp: false } }]" }
      b = { role = "worker", boot_mac = "52:54:00:00:00:02", bmc_address = "ipmi://192.0.2.2" }
    }
  }

  assert {
    condition     = [for key in ["provisioningNetwork", "bootstrapExternalStaticDNS"] : yamldecode(output.install_config).platform.baremetal[key]] == ["Unmanaged", "192.0.2.53"]
    error_message = "The network is unmanaged, and the bootstrap VM has its resolver."
  }

  assert {
    condition = [for host in yamldecode(output.install_config).platform.baremetal.hosts : try(host.networkConfig, "none")] == [
      { interfaces = [{ name = "0123", description = "no", mtu = 9000, ipv4 = { dhcp = false } }] },
      "none",
    ]
    error_message = "Only the first host has NMState, as a mapping whose values keep their types."
  }
}
