variables {
  cluster_domain = "prod.example.test"
}

run "refuses_another_base_domain" {
  command = plan

  variables {
    base_domain = "ample.test"
  }

  expect_failures = [maas_dns_domain.this]
}

run "makes_both_domains" {
  variables {
    base_domain = "example.test"
  }

  assert {
    condition     = output.zone_id == "prod.example.test" && keys(output.domain_ids) == ["apps.prod.example.test", "prod.example.test"]
    error_message = "The cluster's domain comes with the one for its wildcard."
  }

  assert {
    condition     = maas_dns_domain.this.authoritative && maas_dns_domain.apps.authoritative
    error_message = "MAAS answers for both."
  }
}
