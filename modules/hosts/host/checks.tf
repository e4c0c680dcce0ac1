# What is missing or ambiguous. It is reported on the machine, on which everything else depends, so
# that no plan gets past it, with or without -target.
locals {
  name_problems = [
    can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", local.hostname)) ? "" : "its short name may only have letters, digits and inner dashes",
    local.own_domain == "" && length(distinct(compact([local.site_domain, local.fqdn_domain]))) > 1 ? "its name is in ${local.fqdn_domain}, but `maas_domain` is ${local.site_domain}; set `maas_domain` on the host to say which counts" : "",
    local.bmc_address != null && var.bmc_user == null ? "it has `ipmi`, but `bmc_credentials` has no entry for it, its group or `default`" : "",
    contains(["AUTO", "DHCP", "STATIC", "LINK_UP"], upper(coalesce(var.maas_iface_mode_default, "AUTO"))) ? "" : "`maas_iface_mode_default` is not AUTO, DHCP, STATIC or LINK_UP",
    contains(["auto", "legacy", "efi"], coalesce(var.maas_power_boot_type, "auto")) ? "" : "`maas_power_boot_type` is not auto, legacy or efi",
  ]

  nic_problems = [
    [
      for reference, mac in local.macs :
      try("`${reference}` is ${jsonencode(var.vars[reference])}, which is not a MAC address", "`${reference}` is missing")
      if mac == null
    ],
    [
      for mac, prefixes in { for nic in local.nics : nic.mac => "`${nic.prefix}_mac`"... if nic.mac != null } :
      "${join(" and ", prefixes)} are both ${mac}" if length(prefixes) > 1
    ],
    [for mac, uses in { for mac in local.member_macs : mac => 1... } : "`maas_bonds` has ${mac} in two bonds" if length(uses) > 1],
    [for bond in var.maas_bonds : "bond ${bond.name} has no `interfaces`" if length(bond.interfaces) + length(bond.parents) == 0],
    [
      for bond in local.bonds : [
        for nic in local.nics : "${nic.prefix} is in ${bond.name}, so its `native_vid`, `tagged_vids` and `desired_mode` belong on the bond"
        if contains(bond.members, coalesce(nic.mac, "none")) && (
          !(nic.native_vid == null || nic.native_vid == bond.native_vid) ||
          !(nic.desired_mode == null || nic.desired_mode == bond.desired_mode) ||
          length(setsubtract(nic.tagged_vids, bond.tagged_vids)) > 0
        )
      ]
    ],
  ]

  port_problems = [
    for key, port in local.ports : [
      length(local.ports_by_key[key]) == 1 ? "" : "`maas_interfaces` and `maas_bonds` list ${key} twice",
      port.vid == null || length(port.fabrics) > 0 ? "" : "no one fabric has the `native_vid`, `tagged_vids` and addresses of ${key} (VIDs ${jsonencode(concat([port.vid], port.tagged_vids))})",
      port.vid == null || length(port.fabrics) < 2 ? "" : "the `native_vid` and `tagged_vids` of ${key} fit the fabrics ${join(" and ", port.fabrics)}; set its `fabric`",
      contains(port.tagged_vids, 0) ? "the `tagged_vids` of ${key} include 0, which is untagged" : "",
      contains(["AUTO", "DHCP", "STATIC", "LINK_UP"], upper(coalesce(port.desired_mode, "AUTO"))) ? "" : "the `desired_mode` of ${key} is not AUTO, DHCP, STATIC or LINK_UP",
      port.desired_mode != null && length(port.addresses) == 0 && !contains(local.other_links[*].interface, key) && length(port.mode_subnets) != 1 ? "the `desired_mode` of ${key} needs one subnet on its `native_vid`, but there are ${length(port.mode_subnets)}; set its `subnet`" : "",
      [
        for address in port.addresses : "`${address.variable}` ${address.ip} has leading zeros, which some programs read as octal"
        if can(regex("(^|[.:])0\\d+\\.|\\.0\\d", address.ip))
      ],
      [
        for address in port.addresses : "`${address.variable}` ${address.ip} is in ${length(address.subnets) == 0 ? "no known subnet" : "more than one subnet"}"
        if length(address.subnets) != 1
      ],
      [
        for address in port.addresses : [
          for subnet in address.subnets : "`${address.variable}` ${address.ip} is on VID ${subnet.vid}, which is not among the `native_vid` and `tagged_vids` of ${key}"
          if subnet.vid != port.vid && !contains(port.tagged_vids, subnet.vid)
        ]
      ],
    ]
  ]

  link_problems = [
    for links in values(local.links_by_key) : "the `_ip` variables give ${links[0].interface} more than one address in ${links[0].subnet.cidr}"
    if length(links) > 1
  ]

  # A mistyped address would count as none, and the host would lose its link or its record.
  address_problems = [
    for key in try(keys(var.vars), []) : [
      for ip in try([for ip in compact(flatten([var.vars[key]])) : trimspace(split("/", ip)[0])], []) :
      "`${key}` ${ip} is not an IP address"
      if can(regex("^[0-9., ]+$|^[[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*$", ip)) && !can(cidrhost("${ip}/0", 0)) && !can(provider::maas::normalize_mac(ip))
    ]
    if !contains(flatten(values(local.ports)[*].prefixes), trimsuffix(key, "_ip")) && (
      endswith(key, "_ip") || contains(keys(var.maas_dns_domains), key == "ip" ? "ceph" : key)
    )
  ]

  problems = compact(flatten([
    var.problems, local.name_problems, local.nic_problems, local.port_problems, local.link_problems, local.address_problems,
  ]))
}
