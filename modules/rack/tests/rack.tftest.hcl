variables {
  bmc_username = "admin"
  bmc_password = "secret"
  user_data    = { web = "#cloud-config\n" }

  hosts = [
    { hostname = "web-1", profile = "web", pxe_mac = "52:54:00:99:00:01", bmc_address = "203.0.113.1", ip = "10.20.7.1" },
    { hostname = "spare-1", profile = "spare", pxe_mac = "52:54:00:99:00:02", bmc_address = "203.0.113.2", ip = "" },
  ]

  profiles = {
    spare = {}
    web = {
      image = "jammy"
      network = {
        ethernets = { pxe = { match = { boot = true } } }
        bridges   = { br0 = { interfaces = ["pxe"], addresses = ["ip"] } }
      }
    }
  }
}

run "refuses_a_misspelt_key_of_a_profile" {
  command = plan

  variables {
    profiles = { spare = {}, web = { netwrok = {} } }
  }

  expect_failures = [var.profiles]
}

run "refuses_user_data_for_no_profile" {
  command = plan

  variables {
    user_data = { wbe = "#cloud-config\n" }
  }

  expect_failures = [var.user_data]
}

run "deploys_profiles_of_different_shapes" {
  assert {
    condition     = alltrue([for host in maas_instance.host : host.status == "Deployed"])
    error_message = "Each host is deployed."
  }

  assert {
    condition     = output.addresses["web-1"] == "10.20.7.1" && output.addresses_by_profile.web == ["10.20.7.1"]
    error_message = "The host has the address in the column that its profile names."
  }
}
