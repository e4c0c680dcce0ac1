variables {
  name         = "web-0"
  machine_cidr = "10.20.0.0/16"
  ip_address   = "10.20.1.10"
  zone         = "zone-b"
  num_cpus     = 2
  user_data    = "#cloud-config\nruncmd: [first]\n"
}

run "refuses_an_address_outside_the_subnet" {
  command = plan

  variables {
    ip_address = "192.0.2.10"
  }

  expect_failures = [var.ip_address]
}

run "deploys" {
  assert {
    condition     = maas_instance.this.status == "Deployed" && [output.fqdn, output.ip_address, output.zone] == ["web-0.maas", "10.20.1.10", "zone-b"]
    error_message = "The machine is deployed under its name and address, in its zone."
  }
}

run "new_user_data_reinstalls_nothing" {
  command = plan

  variables {
    user_data = "#cloud-config\nruncmd: [second]\n"
    before    = run.deploys.system_id
  }

  # A replacement's id would be unknown, which fails this too.
  assert {
    condition     = maas_instance.this.id == var.before
    error_message = "The machine stays."
  }
}
