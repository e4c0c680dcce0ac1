variables {
  tenant_cluster_name = "shop"
  pool_name           = "web"
  pool_size           = 2
  zones               = ["zone-b", "zone-c"]
  network_cidr        = "10.20.0.0/16"
  network_offset      = 255
  network_gateway     = "10.20.0.1"
  runcmd              = "true"
}

run "refuses_a_gateway_that_nodes_would_not_get" {
  command = plan

  variables {
    network_gateway = "10.20.0.254"
  }

  expect_failures = [data.maas_subnet.this]
}

run "refuses_resolvers_that_nodes_would_not_get" {
  command = plan

  variables {
    dns_resolvers = ["192.0.2.53"]
  }

  expect_failures = [data.maas_subnet.this]
}

run "deploys" {
  assert {
    condition     = [for name, node in output.nodes : "${name} ${node.ip_address} ${node.zone}"] == ["shop-web-node-00 10.20.0.255 zone-b", "shop-web-node-01 10.20.1.0 zone-c"]
    error_message = "Names, addresses and zones follow the node's number."
  }

  assert {
    condition     = alltrue([for node in maas_instance.node : node.status == "Deployed" && contains(node.tags, "shop-web-pool")])
    error_message = "Each node is deployed, and carries the pool's tag."
  }
}
