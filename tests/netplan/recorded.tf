# The six layouts in crates/fleet/recordings/netplan.jsonl, on node-0001 to node-0006.

resource "maas_vlan" "this" {
  for_each = toset(["41", "42"])

  fabric = "fabric-0"
  vid    = each.key
  mtu    = 9000
}

resource "maas_subnet" "this" {
  for_each = {
    "192.0.2.0/24"     = { gateway = "192.0.2.1", dns = ["192.0.2.53"] }
    "198.51.100.0/24"  = { vid = 41, gateway = "198.51.100.1", dns = ["198.51.100.53", "198.51.100.54"] }
    "2001:db8:41::/64" = { vid = 41, gateway = "2001:db8:41::1" }
    "203.0.113.0/25"   = { vid = 42 }
    "203.0.113.128/25" = { vid = 42 }
  }

  cidr        = each.key
  vlan        = try(maas_vlan.this[each.value.vid].id, null)
  gateway_ip  = try(each.value.gateway, null)
  dns_servers = try(each.value.dns, null)
  allow_dns   = false
}

resource "maas_static_route" "this" {
  source      = maas_subnet.this["198.51.100.0/24"].id
  destination = maas_subnet.this["203.0.113.128/25"].id
  gateway_ip  = "198.51.100.254"
  metric      = 50
}

locals {
  layouts = {
    plain = {
      machine   = "node-0001"
      ethernets = { eth0 = { addresses = ["192.0.2.10"] } }
    }
    dhcp = {
      machine   = "node-0002"
      ethernets = { eth0 = { addresses = ["192.0.2.11"] }, eth1 = { dhcp = true } }
    }
    bond = {
      machine   = "node-0003"
      ethernets = { eth0 = {}, eth1 = {} }
      bonds     = { bond0 = { interfaces = ["eth0", "eth1"], mode = "active-backup", addresses = ["192.0.2.12"] } }
    }
    vlans-on-bond = {
      machine   = "node-0004"
      ethernets = { eth0 = { addresses = ["192.0.2.13"] }, eth1 = {}, eth2 = {} }
      bonds     = { bond0 = { interfaces = ["eth1", "eth2"], mode = "802.3ad", bond_xmit_hash_policy = "layer3+4", mtu = 9000 } }
      vlans = {
        "bond0.41" = { link = "bond0", id = 41, addresses = ["198.51.100.13"] }
        "bond0.42" = { link = "bond0", id = 42, addresses = ["203.0.113.13"] }
      }
    }
    bridge-on-vlan = {
      machine   = "node-0005"
      ethernets = { eth0 = { addresses = ["192.0.2.14"] }, eth1 = {} }
      vlans     = { "eth1.42" = { link = "eth1", id = 42 } }
      bridges   = { br0 = { interfaces = ["eth1.42"], bridge_stp = true, bridge_fd = 4, addresses = ["203.0.113.14"] } }
    }
    dual-stack = {
      machine   = "node-0006"
      ethernets = { eth0 = { addresses = ["192.0.2.15"] }, eth1 = {} }
      vlans     = { "eth1.41" = { link = "eth1", id = 41, addresses = ["198.51.100.15", "2001:db8:41::1:15"], default_gateway = true } }
    }
  }
}

resource "maas_machine_network" "recorded" {
  for_each = local.layouts

  machine   = each.value.machine
  ethernets = each.value.ethernets
  bonds     = try(each.value.bonds, null)
  vlans     = try(each.value.vlans, null)
  bridges   = try(each.value.bridges, null)

  depends_on = [maas_static_route.this]
}

output "netplans" {
  value = { for name, network in maas_machine_network.recorded : name => network.netplan }
}
