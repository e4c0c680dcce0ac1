# Works out the host's interfaces and links from its variables. Nothing here fails on bad input:
# what cannot be resolved becomes null, and checks.tf says why in the inventory's own terms.
locals {
  hostname    = lower(split(".", var.name)[0])
  fqdn_domain = lower(trim(trimprefix(lower(var.name), local.hostname), "."))
  own_domain  = try(lower(trimsuffix(var.vars.maas_domain, ".")), "")
  site_domain = try(lower(trimsuffix(var.default_domain, ".")), "")
  domain      = try(coalesce(local.own_domain, local.site_domain, local.fqdn_domain), null)
  bmc_address = try(coalesce(trimspace(var.vars.ipmi)), null)
  keep        = !var.maas_delete_hosts || var.maas_dont_delete

  # Each reference to a NIC is the name of a variable, or a MAC itself.
  boot_reference = try(coalesce(var.maas_boot_mac_var), "${var.maas_interfaces[0].prefix}_mac", "mac")
  macs = {
    for reference in distinct(flatten([
      local.boot_reference, formatlist("%s_mac", var.maas_interfaces[*].prefix), var.maas_bonds[*].interfaces, var.maas_bonds[*].parents,
    ])) : reference => try(provider::maas::normalize_mac(trimspace(try(var.vars[reference], reference))), null)
  }
  boot_mac = local.macs[local.boot_reference]

  nics = [for nic in var.maas_interfaces : merge(nic, { mac = local.macs["${nic.prefix}_mac"] })]
  bonds = [
    for bond in var.maas_bonds :
    merge(bond, { members = distinct(compact([for reference in concat(bond.interfaces, bond.parents) : local.macs[reference]])) })
  ]
  member_macs = flatten(local.bonds[*].members)

  # A port is what VLANs and addresses go on: a bond, or a NIC that is in none.
  declared_ports = concat(
    [
      for nic in local.nics : merge(nic, { key = nic.prefix, is_bond = false, prefixes = [nic.prefix] })
      if !contains(local.member_macs, coalesce(nic.mac, "none"))
    ],
    [
      for bond in local.bonds : merge(bond, {
        key      = bond.name
        is_bond  = true
        prefixes = distinct(concat([bond.name], [for nic in local.nics : nic.prefix if contains(bond.members, coalesce(nic.mac, "none"))]))
      })
    ],
  )

  subnets = flatten([
    for vlan in var.vlans : [
      for cidr in keys(vlan.subnet_ids) : { cidr = cidr, fabric = vlan.fabric, vid = vlan.vid, id = vlan.subnet_ids[cidr] }
    ]
  ])

  # `<prefix>_ip` holds one address or a list of them.
  addressed_ports = [
    for port in local.declared_ports : merge(port, {
      addresses = flatten([
        for prefix in port.prefixes : [
          for ip in try(compact(flatten([lookup(var.vars, "${prefix}_ip", null)])), ["(not an address)"]) : {
            variable = "${prefix}_ip"
            ip       = trimspace(split("/", ip)[0])
            subnets = [
              for subnet in local.subnets : subnet
              if try(cidrhost("${trimspace(split("/", ip)[0])}/${split("/", subnet.cidr)[1]}", 0) == cidrhost(subnet.cidr, 0), false)
            ]
          }
        ]
      ])
    })
  ]

  # Without `native_vid`, a port is on the VLAN of its address, or untagged if it carries VLANs.
  numbered_ports = [
    for port in local.addressed_ports : merge(port, {
      vid = try(
        coalesce(port.native_vid),
        [for subnet in flatten(port.addresses[*].subnets) : subnet.vid if !contains(port.tagged_vids, subnet.vid)][0],
        length(port.tagged_vids) > 0 ? 0 : null,
      )
    })
  ]

  # The fabrics that have all of a port's VIDs and subnets. There must be one.
  vlan_ids = { for vlan in var.vlans : "${vlan.fabric}/${vlan.vid}" => vlan.id }
  ports_by_key = {
    for port in local.numbered_ports : port.key => merge(port, {
      fabrics = [
        for fabric in distinct(var.vlans[*].fabric) : fabric if alltrue(concat(
          [fabric == coalesce(port.fabric, fabric)],
          [for vid in compact(concat([port.vid], port.tagged_vids)) : contains(keys(local.vlan_ids), "${fabric}/${vid}")],
          [for subnet in flatten(port.addresses[*].subnets) : subnet.fabric == fabric],
        ))
      ]
    })...
  }
  ports = {
    for key, entries in local.ports_by_key : key => merge(entries[0], {
      vlan_id = try(local.vlan_ids["${one(entries[0].fabrics)}/${entries[0].vid}"], null)
      # Those that a link in `desired_mode` could be on.
      mode_subnets = [
        for subnet in local.subnets : subnet
        if contains(entries[0].fabrics, subnet.fabric) && subnet.vid == entries[0].vid && subnet.cidr == coalesce(entries[0].subnet, subnet.cidr)
      ]
    })
  }

  physical = {
    for mac in distinct(compact(values(local.macs))) : mac => {
      name    = try([for nic in local.nics : nic.name if nic.mac == mac][0], null)
      mtu     = try([for port in values(local.ports) : port.mtu if try(port.mac, null) == mac][0], null)
      vlan_id = try([for port in values(local.ports) : port if try(port.mac, null) == mac][0].vlan_id, null)
    }
  }

  # A renumbered VLAN keeps its first VID in the keys of its interfaces and links, so that they stay.
  key_vids = { for vlan in var.vlans : "${vlan.fabric}/${vlan.vid}" => coalesce(vlan.original_vid, vlan.vid) }

  tagged = merge([
    for key, port in local.ports : {
      for vid in distinct(port.tagged_vids) :
      "${key}.${try(local.key_vids["${one(port.fabrics)}/${vid}"], vid)}" => { port = key, vlan_id = try(local.vlan_ids["${one(port.fabrics)}/${vid}"], null) }
    }
  ]...)

  # Each interface that is on a known VLAN, with that VLAN's subnets, IPv4 first. A bond is on its
  # untagged VLAN only to carry the others, unless it has a `native_vid` or an address there.
  attachments = flatten([
    for key, port in local.ports : [
      for vid in distinct(concat(port.vid == null ? [] : [port.vid], port.tagged_vids)) : {
        interface = contains(port.tagged_vids, vid) ? "${key}.${local.key_vids["${port.fabrics[0]}/${vid}"]}" : key
        is_tagged = contains(port.tagged_vids, vid)
        mode      = contains(port.tagged_vids, vid) ? "" : upper(port.desired_mode == null ? "" : port.desired_mode)
        listed    = [for subnet in flatten(port.addresses[*].subnets) : subnet.cidr if subnet.vid == vid]
        subnets = flatten([
          for is_ipv6 in [false, true] : [
            for subnet in local.subnets : subnet
            if subnet.fabric == port.fabrics[0] && subnet.vid == vid && strcontains(subnet.cidr, ":") == is_ipv6
          ]
        ])
        preferred = port.subnet
      }
      if vid != 0 || !port.is_bond || port.native_vid == 0 || contains(flatten(port.addresses[*].subnets[*].vid), 0)
    ] if length(port.fabrics) == 1
  ])

  # A variable that ends in `_ip` and has no port's prefix goes by its subnet. If the host is not on that
  # subnet's VLAN, or has an address there already, it is some other address.
  other_addresses = flatten([
    for key in try(keys(var.vars), []) : try([for ip in compact(flatten([var.vars[key]])) : trimspace(split("/", ip)[0])], [])
    if endswith(key, "_ip") && !contains(flatten(values(local.ports)[*].prefixes), trimsuffix(key, "_ip"))
  ])
  other_links = [
    for candidates in values({
      for link in flatten([
        for attachment in local.attachments : [
          for subnet in attachment.subnets : [
            for ip in local.other_addresses :
            { interface = attachment.interface, is_tagged = attachment.is_tagged, mode = "STATIC", ip = ip, subnet = subnet }
            if try(cidrhost("${ip}/${split("/", subnet.cidr)[1]}", 0) == cidrhost(subnet.cidr, 0), false)
          ] if !contains(flatten(local.attachments[*].listed), subnet.cidr)
        ] if contains(["", "STATIC"], attachment.mode)
      ]) : link.subnet.cidr => link...
    }) : candidates[0]
  ]

  default_links = [
    for attachment in local.attachments : {
      interface = attachment.interface
      is_tagged = attachment.is_tagged
      mode      = upper(var.maas_iface_mode_default)
      ip        = null
      subnet    = concat([for subnet in attachment.subnets : subnet if subnet.cidr == attachment.preferred], attachment.subnets)[0]
    }
    if var.maas_iface_mode_default != null && attachment.mode == "" && length(attachment.subnets) > 0 && length(attachment.listed) == 0 && !contains(local.other_links[*].interface, attachment.interface)
  ]

  # Keyed by subnet, so that a new address in it is a change in place.
  links_by_key = {
    for link in flatten([local.other_links, local.default_links, [
      for key, port in local.ports : concat(
        [
          for address in port.addresses : [
            for subnet in address.subnets : {
              interface = contains(port.tagged_vids, subnet.vid) ? "${key}.${local.key_vids["${subnet.fabric}/${subnet.vid}"]}" : key
              is_tagged = contains(port.tagged_vids, subnet.vid)
              mode      = "STATIC"
              ip        = address.ip
              subnet    = subnet
            }
          ]
        ],
        [
          for subnet in port.mode_subnets :
          { interface = key, is_tagged = false, mode = upper(port.desired_mode), ip = null, subnet = subnet }
          if port.desired_mode != null && length(port.addresses) == 0 && !contains(local.other_links[*].interface, key)
        ],
      )
    ]]) : "${link.interface} ${link.subnet.cidr}" => link...
  }
  links = { for key, entries in local.links_by_key : key => entries[0] }

  # The role reads `ip` for the domain that it calls `ceph`.
  named_addresses = {
    for key, domain in var.maas_dns_domains :
    lower(trimsuffix(domain, ".")) => try([for ip in compact(flatten([var.vars[key == "ceph" ? "ip" : key]])) : trimspace(split("/", ip)[0])], [])...
  }
  # `ipmi` may be a name or a URL, which no address record can hold.
  record_addresses = {
    for domain, lists in local.named_addresses : domain => distinct([for ip in flatten(lists) : ip if can(cidrhost("${ip}/0", 0))])
  }
}
