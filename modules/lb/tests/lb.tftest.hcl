variables {
  lb_ip_address             = "2001:db8::10"
  api_backend_addresses     = ["2001:db8::11", "192.0.2.12", "192.0.2.12"]
  ingress_backend_addresses = ["192.0.2.21"]
}

run "refuses_text_that_is_no_address" {
  command = plan

  variables {
    ingress_backend_addresses = ["192.0.2.21\n  bind :22"]
  }

  expect_failures = [var.ingress_backend_addresses]
}

run "refuses_itself_as_a_backend" {
  command = plan

  variables {
    ingress_backend_addresses = ["2001:DB8:0::10"]
  }

  expect_failures = [output.haproxy_config]
}

run "balances_four_ports" {
  assert {
    condition     = flatten(regexall("bind \\[2001:db8::10\\]:(\\d+)", output.haproxy_config)) == ["6443", "22623", "80", "443"]
    error_message = "It listens on the four ports."
  }

  assert {
    condition = flatten(regexall("(?m)^  server \\S+ (\\S+)$", output.haproxy_config)) == [
      "192.0.2.12:6443", "[2001:db8::11]:6443", "192.0.2.12:22623", "[2001:db8::11]:22623", "192.0.2.21:80", "192.0.2.21:443",
    ]
    error_message = "Each backend is listed once for each of its ports."
  }

  assert {
    condition     = startswith(output.user_data, "#cloud-config\n") && contains(yamldecode(output.user_data).write_files[*].content, output.haproxy_config)
    error_message = "The user data carries the configuration unchanged."
  }
}

run "follows_nothing_without_a_domain" {
  assert {
    condition     = !strcontains(output.user_data, "follow")
    error_message = "Only a domain brings the service and its comments."
  }
}

run "refuses_text_that_is_no_domain" {
  command = plan

  variables {
    cluster_domain = "example.test\n  bind :22"
  }

  expect_failures = [var.cluster_domain]
}

run "refuses_more_backends_than_a_record_holds" {
  command = plan

  variables {
    cluster_domain            = "example.test"
    ingress_backend_addresses = formatlist("2001:db8:1::%d", range(1001))
  }

  expect_failures = [output.backend_records]
}

run "lists_the_backends_for_dns" {
  variables {
    cluster_domain            = "example.test"
    ingress_backend_addresses = []
  }

  assert {
    condition     = output.backend_records == { _api-backends = "backends 192.0.2.12 2001:db8::11", _ingress-backends = "backends" }
    error_message = "Each pool has a record, even an empty one."
  }

  assert {
    condition = flatten(regexall("# follow (.*)", output.haproxy_config)) == [
      "_api-backends.example.test. 6443", "_api-backends.example.test. 22623",
      "_ingress-backends.example.test. 80", "_ingress-backends.example.test. 443",
    ]
    error_message = "Each port follows its pool's record."
  }

  assert {
    condition     = contains(yamldecode(output.user_data).runcmd, "systemctl enable --now follow-backends")
    error_message = "The first boot starts the service."
  }
}
