variables {
  maas_global_dns_servers             = ["192.0.2.53"]
  maas_global_primary_rack_controller = "rack-1"
  user_passwords                      = {}
}

run "refuses_what_would_fail_halfway" {
  command = plan

  variables {
    maas_global_primary_rack_controller = null
    maas_networking = [{
      fabric = "core"
      vlans = [
        { vid = 100, name = "Front", dhcp_on = true },
        {
          vid = 200
          subnets = [{
            cidr    = "2001:db8:200::/64"
            managed = false
            ip_ranges = [
              { start_ip = "2001:db8:200::1:0", end_ip = "2001:db8:200::1:ffff" },
              { type = "dynamic", start_ip = "2001:db8:200::1:ff00", end_ip = "2001:db8:200::2:0" },
            ]
          }]
        },
      ]
    }]
  }

  expect_failures = [maas_fabric.this]
}

run "builds_a_site" {
  variables {
    maas_networking = [
      {
        fabric = "core"
        vlans = [
          {
            vid     = 100
            name    = "front"
            dhcp_on = true
            subnets = [{
              cidr    = "192.0.2.7/24"
              managed = false
              domain  = "front.example"
              space   = "front"
              ip_ranges = [
                { type = "dynamic", start_ip = "192.0.2.99", end_ip = "192.0.2.150" },
                { start_ip = "192.0.2.20", end_ip = "192.0.2.200" },
              ]
            }]
          },
          { vid = "200", mtu = "9000", relay_vlan = 100, subnets = [{ cidr = "2001:DB8:200::/64", dns_servers = ["2001:db8::53"] }] },
        ]
      },
      { fabric = "edge", vlans = [{ vid = 0, name = "plain", mtu = 1400, subnets = null }] },
    ]
  }

  assert {
    condition     = keys(output.vlan_ids) == ["core/100", "core/200", "edge/0"] && keys(output.subnet_ids) == ["192.0.2.0/24", "2001:db8:200::/64"]
    error_message = "VLANs are keyed by fabric and VID, and subnets by their network."
  }

  assert {
    condition     = maas_subnet.this["192.0.2.0/24"].dns_servers[0] == "192.0.2.53" && maas_subnet.this["2001:db8:200::/64"].dns_servers[0] == "2001:db8::53"
    error_message = "A subnet's own DNS servers come before the global ones."
  }

  assert {
    condition     = maas_vlan_dhcp.this["core/100"].primary_rack_controller == "rack-1" && tostring(maas_vlan_dhcp.this["core/200"].relay_vlan) == output.vlan_ids["core/100"]
    error_message = "VLAN 100 is served, and VLAN 200 is relayed to it."
  }

  assert {
    condition     = maas_vlan.this["core/100"].space == "front" && maas_dns_domain.this["front.example"].authoritative
    error_message = "A subnet brings its space and an authoritative domain."
  }

  assert {
    condition     = [for vlan in output.vlans : "${vlan.fabric}/${vlan.vid}"] == ["core/0", "core/100", "core/200", "edge/0"]
    error_message = "Each fabric's untagged VLAN is listed once."
  }
}
