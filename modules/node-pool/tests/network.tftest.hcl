variables {
  tenant_cluster_name = "shop"
  pool_size           = 2
  runcmd              = "true"
  network_cidr        = "10.20.0.0/16"
  network_interface   = "bond0"
  network = {
    ethernets = { eth0 = {}, eth1 = {} }
    bonds     = { bond0 = { interfaces = ["eth0", "eth1"], mode = "active-backup" } }
  }
}

run "refuses_an_interface_that_the_network_lacks" {
  command = plan

  variables {
    network_interface = "bond1"
  }

  expect_failures = [var.network]
}

run "gives_each_node_its_address_on_the_bond" {
  assert {
    condition     = [for node in maas_instance.node : join(" ", node.ip_addresses)] == ["10.20.0.10", "10.20.0.11"]
    error_message = "Each node has its own address, and no other."
  }
}
