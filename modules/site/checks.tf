# What would otherwise fail halfway through an apply. It is reported on the fabric, on which
# everything else depends, so that no plan gets past it, with or without -target.
locals {
  # Addresses as numbers, to compare them.
  address_parts = {
    for address in distinct(concat(local.ranges[*].start_ip, local.ranges[*].end_ip)) :
    address => [for half in split("::", "${address}::") : regexall("[[:xdigit:]]+", half)]
  }
  address_number = {
    for address, parts in local.address_parts : address => try(
      strcontains(address, ":") ? parseint(join("", [
        for group in concat(parts[0], [for zero in range(8 - length(parts[0]) - length(parts[1])) : "0"], parts[1]) :
        substr("000${group}", -4, 4)
      ]), 16) : parseint(join("", formatlist("%02x", parts[0])), 16),
      0
    )
  }

  vlan_problems = [
    for key, vlan in local.vlans : [
      for problem in compact([
        length(local.vlans_by_key[key]) == 1 ? "" : "its `vid` is listed twice",
        length(local.vlans_by_address[vlan.address]) == 1 ? "" : "its `original_vid`, or without one its `vid`, is that of another VLAN; give the newer VLAN an unused `original_vid`",
        can(regex("^[a-z0-9-]+$", coalesce(vlan.name, "unnamed"))) ? "" : "its `name` ${jsonencode(vlan.name)} may only have lower-case letters, digits and dashes",
        length(vlan.spaces) < 2 ? "" : "its subnets name different values of `space` (${join(", ", vlan.spaces)}), but MAAS keeps one for the VLAN",
        vlan.dhcp_on == true && !contains(values(local.dynamic_ranges)[*].vlan, key) ? "`dhcp_on` needs a dynamic range in one of its subnets" : "",
        vlan.dhcp_on == true && vlan.rack == null ? "`dhcp_on` needs `primary_rack_controller` or `maas_global_primary_rack_controller`" : "",
        vlan.dhcp_on == true && vlan.relay != null ? "it has both `dhcp_on` and `relay_vlan`" : "",
        contains(setsubtract(keys(local.vlans), [key]), coalesce(vlan.relay, "none")) || vlan.relay == null ? "" : "its `relay_vlan` ${jsonencode(vlan.relay)} is no other VLAN of `maas_networking`",
      ]) : { fabric = vlan.fabric, text = "VLAN ${key}: ${problem}." }
    ]
  ]

  subnet_problems = [
    for cidr, entries in local.subnets_by_key :
    { fabric = entries[0].fabric, text = "Subnet ${cidr}: its `cidr` is listed twice, on ${join(" and ", entries[*].vlan)}." }
    if length(entries) > 1
  ]

  range_problems = [
    for entries in values(local.ranges_by_key) : [
      for range in [entries[0]] : [
        for problem in compact([
          length(entries) == 1 ? "" : "two ${range.type} ranges have this `start_ip`",
          range.type == "dynamic" && local.subnets[range.subnet].managed == false && !anytrue([
            for outer in values(local.reserved_ranges) : alltrue([
              outer.subnet == range.subnet,
              local.address_number[outer.start_ip] <= local.address_number[range.start_ip],
              local.address_number[outer.end_ip] >= local.address_number[range.end_ip],
            ])
          ]) ? "an unmanaged subnet takes a dynamic range only inside a reserved one; add that, or set `managed: true`" : "",
        ]) : { fabric = range.fabric, text = "Range ${range.start_ip}-${range.end_ip} of ${range.subnet}: ${problem}." }
      ]
    ]
  ]

  problems = {
    for problem in flatten([local.vlan_problems, local.subnet_problems, local.range_problems]) :
    problem.fabric => problem.text...
  }
}
