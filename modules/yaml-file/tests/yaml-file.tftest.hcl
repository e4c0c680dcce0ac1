run "refuses_a_repeated_key" {
  command = plan

  variables {
    path = "tests/repeated.yaml"
  }

  expect_failures = [output.value]
}

run "takes_one_key_in_several_mappings" {
  variables {
    path = "tests/merged.yaml"
  }

  assert {
    condition     = [for host in output.value.hosts : host.mtu] == [9000, 1500, 1500]
    error_message = "A mapping's own key overrides a merged one."
  }
}
