variables {
  zone_id = "maas"
}

run "refuses_a_name_outside_the_zone" {
  command = plan

  variables {
    records = { "api.notmaas" = "10.20.0.10" }
  }

  expect_failures = [var.records]
}

run "makes_records" {
  variables {
    records = {
      "maas"     = "10.20.0.10"
      "*.maas"   = "10.20.0.10"
      "api.maas" = "10.20.0.10 2001:db8::10"
    }
  }

  assert {
    condition     = output.fqdns == ["*.maas", "api.maas", "maas"]
    error_message = "Each record's name is listed."
  }

  assert {
    condition     = [for record in maas_dns_record.this : "${record.name} ${record.domain}"] == ["* maas", "api maas", "@ maas"]
    error_message = "A name is one label, the wildcard or the apex."
  }

  assert {
    condition     = maas_dns_record.this["*.maas"].type == "CNAME" && maas_dns_record.wildcard_target["*.maas"].data == "10.20.0.10"
    error_message = "The wildcard is an alias for a name with its address."
  }
}
