variables {
  machine_cidr = "10.20.0.0/16"
}

run "refuses_an_address_outside_the_subnet" {
  command = plan

  variables {
    hostnames           = ["a"]
    static_ip_addresses = ["10.21.0.5"]
  }

  expect_failures = [var.static_ip_addresses]
}

run "first" {
  variables {
    hostnames           = ["c", "a", "pinned", "b"]
    static_ip_addresses = [null, "", "10.20.0.2", null]
  }

  assert {
    condition     = length(distinct(output.ip_addresses)) == 4 && output.ip_addresses[2] == "10.20.0.2"
    error_message = "No address is given twice, and the lowest free one goes to the host that asked for it."
  }

  assert {
    condition     = output.ip_addresses == [for name in var.hostnames : output.ip_addresses_by_hostname[name]]
    error_message = "Addresses come in the order of the hostnames."
  }
}

run "resized" {
  variables {
    hostnames           = ["new", "b", "pinned", "c"]
    static_ip_addresses = [null, null, "10.20.0.2", run.first.ip_addresses[0]]
    before              = run.first.ip_addresses_by_hostname
  }

  assert {
    condition     = alltrue([for name in ["b", "c", "pinned"] : output.ip_addresses_by_hostname[name] == var.before[name]])
    error_message = "Hosts that stay keep their addresses, even one that is now pinned to it."
  }

  assert {
    condition     = length(distinct(output.ip_addresses)) == 4
    error_message = "The new host has an address of its own."
  }
}
