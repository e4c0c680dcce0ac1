# The nested inventory as flat maps. Keys hold no list position, so that removing one entry leaves
# the others alone. Entries with one key are grouped, and checks.tf refuses them by name.
locals {
  vlans_by_key = {
    for vlan in flatten([
      for fabric in var.maas_networking : [
        for vlan in fabric.vlans : merge(vlan, {
          fabric = fabric.fabric
          # The key of its resources, which a new VID must not change.
          address = "${fabric.fabric}/${coalesce(vlan.original_vid, vlan.vid)}"
          spaces  = distinct(compact(vlan.subnets[*].space))
          rack    = try(coalesce(vlan.primary_rack_controller, var.maas_global_primary_rack_controller), null)
          # A bare VID is on the same fabric.
          relay = length(compact([vlan.relay_vlan])) == 0 ? null : strcontains(vlan.relay_vlan, "/") ? vlan.relay_vlan : "${fabric.fabric}/${vlan.relay_vlan}"
          # A dynamic range in `dhcp_maas_subnets` asks for DHCP, unless its VLAN says otherwise.
          dhcp_on = vlan.dhcp_on == null && length(compact([vlan.relay_vlan])) == 0 && anytrue([
            for subnet in vlan.subnets : contains([for dhcp in values(local.dhcp_subnets) : dhcp.cidr if dhcp.range.start_ip != null && dhcp.range.type == "dynamic"], cidrsubnet(subnet.cidr, 0, 0))
          ]) ? true : vlan.dhcp_on
        })
      ]
    ]) : "${vlan.fabric}/${vlan.vid}" => vlan...
  }
  vlans = { for key, entries in local.vlans_by_key : key => entries[0] }

  vlans_by_address = { for vlan in values(local.vlans) : vlan.address => vlan... }
  addressed_vlans  = { for address, entries in local.vlans_by_address : address => entries[0] }

  subnets_by_key = {
    for subnet in flatten([
      for key, vlan in local.vlans : [
        for subnet in vlan.subnets : merge(subnet, { cidr = cidrsubnet(subnet.cidr, 0, 0), fabric = vlan.fabric, vlan = key })
      ]
    ]) : subnet.cidr => subnet...
  }
  subnets = { for key, entries in local.subnets_by_key : key => entries[0] }

  ranges_by_key = {
    for range in flatten([
      for subnet in values(local.subnets) : [
        for range in concat(subnet.ip_ranges, [
          for dhcp in values(local.dhcp_subnets) : dhcp.range
          if dhcp.cidr == subnet.cidr && dhcp.range.start_ip != null && !anytrue([
            for listed in subnet.ip_ranges : listed.start_ip == dhcp.range.start_ip || listed.end_ip == dhcp.range.end_ip
          ])
        ]) : merge(range, { subnet = subnet.cidr, fabric = subnet.fabric, vlan = subnet.vlan })
      ]
    ]) : "${range.type} ${lower(range.start_ip)}" => range...
  }
  ranges          = [for entries in values(local.ranges_by_key) : entries[0]]
  reserved_ranges = { for range in local.ranges : lower(range.start_ip) => range if range.type == "reserved" }
  dynamic_ranges  = { for range in local.ranges : lower(range.start_ip) => range if range.type == "dynamic" }
}
