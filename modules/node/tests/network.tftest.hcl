variables {
  name      = "web-1"
  user_data = "#cloud-config\n"
  network = {
    ethernets = { eth0 = {} }
    bridges   = { br0 = { interfaces = ["eth0"], addresses = ["10.20.1.11"] } }
  }
}

run "refuses_two_ways_to_give_an_address" {
  command = plan

  variables {
    machine_cidr = "10.20.0.0/16"
  }

  expect_failures = [var.network]
}

run "wires_the_node" {
  assert {
    condition     = output.ip_address == "10.20.1.11"
    error_message = "The node has the address of its bridge."
  }
}
