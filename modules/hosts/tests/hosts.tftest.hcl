provider "maas" {
  edit_deployed_machines = true
}

variables {
  maas_delete_hosts     = true
  bmc_credentials       = { default = { username = "everyone" }, osd = { username = "storage" }, osd2 = { username = "second" } }
  bmc_passwords         = { default = "one", osd = "two", osd2 = "three" }
  bmc_secret_parameters = { osd = { k_g = "four" } }
  maas_interfaces       = [{ prefix = "front", native_vid = 100, desired_mode = "dhcp" }]
}

run "site" {
  module {
    source = "../site"
  }

  variables {
    # `terraform test` fails on an ephemeral variable that is left to its default.
    user_passwords = {}

    maas_networking = [{
      fabric = "core"
      vlans = [
        { vid = 100, subnets = [{ cidr = "192.0.2.0/24" }] },
        { vid = 200, subnets = [{ cidr = "198.51.100.0/24" }, { cidr = "2001:db8:200::/64" }] },
      ]
    }]
  }
}

run "registers_hosts" {
  variables {
    vlans = run.site.vlans
    hosts = {
      "OSD1.maas" = {
        maas_interfaces = [{ prefix = "front" }, { prefix = "fast" }]
        maas_bonds      = [{ name = "bond0", interfaces = ["fast_mac", "52-54-00-00-01-03"], tagged_vids = ["200"], link_speed = 25000 }]
        front_mac       = "52:54:00:00:01:0A"
        front_ip        = "192.0.2.11"
        fast_mac        = "52:54:00:00:01:02"
        fast_ip         = ["198.51.100.11", "2001:db8:200::11"]
        ipmi            = "203.0.113.11"
      }
      osd2 = { front_mac = "52:54:00:00:02:01", ipmi = "203.0.113.66", maas_deployed = false }
      mon1 = { front_mac = "52:54:00:00:03:01", maas_deployed = false, maas_bonds = null }
    }
  }

  assert {
    condition     = keys(output.system_ids) == ["mon1", "osd1", "osd2"] && output.machines.osd1.fqdn == "osd1.maas"
    error_message = "Hosts are keyed by short name."
  }

  assert {
    condition     = output.machines.osd1.boot_mac == "52:54:00:00:01:0a"
    error_message = "The first interface boots."
  }

  assert {
    condition     = toset(output.machines.osd1.ip_addresses) == toset(["192.0.2.11", "198.51.100.11", "2001:db8:200::11"])
    error_message = "Each address is linked, on the NIC or on the bond's VLAN interface."
  }

  assert {
    condition     = output.machines.osd1.power_type == "ipmi" && output.machines.osd2.power_type == "manual" && output.machines.mon1.power_type == null
    error_message = "A BMC that does not answer falls back to manual power, and a host without one is left alone."
  }
}
