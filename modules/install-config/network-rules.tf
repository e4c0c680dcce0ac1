# What the installer refuses in the networks, and in the addresses on them.
locals {
  families = [for cidr in var.machine_cidrs : strcontains(cidr, ":") ? "ipv6" : "ipv4"]

  provisioning_cidr = var.provisioning_network == null ? null : coalesce(var.provisioning_network.cidr, "172.22.0.0/24")
  runs_dhcp         = anytrue(var.provisioning_network[*].managed)

  ovn_cidrs = lower(var.network_type) != "ovnkubernetes" ? [] : ["100.64.0.0/16", "100.88.0.0/16", "169.254.0.0/17", "fd98::/64", "fd97::/64", "fd69::/112"]

  cidrs = [
    for entry in concat(
      [for cidr in local.machine_cidrs : { kind = "machine", key = "`machine_cidrs`", cidr = cidr }],
      [for family in local.families : { kind = "cluster", key = "`cluster_networks.${family}.pods`", cidr = var.cluster_networks[family].pods }],
      [for family in local.families : { kind = "cluster", key = "`cluster_networks.${family}.services`", cidr = var.cluster_networks[family].services }],
      [for cidr in compact([local.provisioning_cidr]) : { kind = "provisioning", key = "`provisioning_network.cidr`", cidr = cidr }],
      [for cidr in local.ovn_cidrs : { kind = "ovn", key = "a network that OVN-Kubernetes uses itself", cidr = cidr }],
    ) : merge(entry, { address = split("/", entry.cidr)[0], prefix = tonumber(split("/", entry.cidr)[1]), first = cidrhost(entry.cidr, 0) })
  ]

  # Two networks overlap if they agree on the shorter prefix.
  overlaps = flatten([
    for number, a in local.cidrs : [
      for b in slice(local.cidrs, number + 1, length(local.cidrs)) :
      { kinds = "${a.kind} ${b.kind}", text = "${a.key} (${a.cidr}) overlaps ${b.key} (${b.cidr})." }
      if try(cidrhost("${a.first}/${min(a.prefix, b.prefix)}", 0) == cidrhost("${b.first}/${min(a.prefix, b.prefix)}", 0), false)
    ]
  ])

  network_problems = join("\n", compact(flatten([
    [for overlap in local.overlaps : overlap.text if contains(["machine cluster", "cluster cluster", "machine provisioning"], overlap.kinds)],

    [
      for entry in local.cidrs : [
        cidrhost("${entry.address}/${strcontains(entry.address, ":") ? 128 : 32}", 0) == entry.first ? "" :
        "${entry.key} has host bits set. Write ${entry.first}/${entry.prefix}.",

        entry.kind != "provisioning" && contains(["0.0.0.0", "::"], entry.first) ? "${entry.key} cannot start at ${entry.first}." : "",

        entry.kind == "provisioning" && local.runs_dhcp && strcontains(entry.cidr, ":") && entry.prefix < 64 ?
        "${entry.key} is a /64 or smaller, for the installer's DHCP server." : "",

        entry.kind == "provisioning" && local.runs_dhcp && !can(cidrhost(entry.cidr, 10)) ?
        "${entry.key} is too small for the installer's DHCP range, which starts at host number 10." : "",
      ]
    ],

    [
      for family, network in zipmap(local.families, local.networks) : [
        tonumber(split("/", network.services)[1]) >= (family == "ipv6" ? 108 : 12) ? "" :
        "`cluster_networks.${family}.services` is a /${family == "ipv6" ? 108 : 12} or smaller.",

        # A plugin of another maker may do without the prefix, which 0 leaves unset.
        network.host_prefix == 0 && !contains(["OVNKubernetes", "OpenShiftSDN"], var.network_type) ? "" :
        family == "ipv6" && network.host_prefix != 64 ? "`cluster_networks.ipv6.host_prefix` must be 64." :
        network.host_prefix % 1 == 0 && network.host_prefix >= tonumber(split("/", network.pods)[1]) ? "" :
        "`cluster_networks.${family}.host_prefix` is a whole number, and no less than the prefix length of `pods`.",
      ]
    ],
  ])))

  # The installer's own choices are host numbers 2 and 3.
  provisioning_ips = {
    "bootstrap.provisioning_ip" = try(coalesce(var.bootstrap.provisioning_ip), cidrhost(local.provisioning_cidr, 2), var.provisioning_network == null ? null : "none")
    "cluster_provisioning_ip"   = try(coalesce(var.cluster_provisioning_ip), cidrhost(local.provisioning_cidr, 3), var.provisioning_network == null ? null : "none")
  }
  provisioning_ip_cidrs = coalescelist(compact([local.provisioning_cidr]), local.machine_cidrs)
  outside_dhcp_range    = [for number in concat(range(10), [-1]) : try(cidrhost(local.provisioning_cidr, number), "")]

  address_problems = join("\n", compact([
    for key, address in local.provisioning_ips :
    !anytrue([for cidr in local.provisioning_ip_cidrs : try(cidrhost("${address}/${split("/", cidr)[1]}", 0) == cidrhost(cidr, 0), false)]) ?
    "`${key}` must be in ${join(" or ", local.provisioning_ip_cidrs)}." :
    local.runs_dhcp && !contains(local.outside_dhcp_range, try(cidrhost("${address}/${strcontains(address, ":") ? 128 : 32}", 0), "")) ?
    "`${key}` is in the installer's DHCP range. Take a host number below 10." : ""
    if address != null
  ]))
}
