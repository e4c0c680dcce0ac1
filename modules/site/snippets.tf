# The DHCP snippets have the names that the role gives them, so that `adopt_existing` takes those over.
locals {
  dhcp_subnets = {
    for name, subnet in var.dhcp_maas_subnets : name => {
      cidr    = cidrsubnet(subnet.cidr, 0, 0)
      ipvar   = try(coalesce(subnet.ipvar), "ip")
      macvar  = try(coalesce(subnet.macvar), "mac")
      classes = try(merge(subnet.classes), {})
      pools   = try(merge(subnet.pools), {})
      range = {
        type     = try(coalesce(subnet.ip_range_type), "dynamic")
        start_ip = try(tostring(subnet.start_ip), tostring(null))
        end_ip   = try(tostring(subnet.end_ip), tostring(null))
        comment  = tostring(null)
      }
    }
  }

  # A subnet that MAAS has found by itself need not be in `maas_networking`.
  dhcp_subnet_ids = {
    for name, subnet in local.dhcp_subnets : name => contains(keys(local.subnets), subnet.cidr) ? maas_subnet.this[subnet.cidr].id : subnet.cidr
  }

  # A mistyped address is kept, so that it fails the plan and the host does not lose its lease.
  leases = {
    for name, subnet in local.dhcp_subnets : name => flatten([
      for host, vars in var.hosts : [
        for ip in try([for ip in compact(flatten([vars[subnet.ipvar]])) : trimspace(split("/", ip)[0])], []) : {
          host       = lower(split(".", host)[0])
          mac        = try(provider::maas::normalize_mac(trimspace(vars[subnet.macvar])), "")
          ip         = ip
          resolvers  = join(", ", try(compact(flatten([vars.domain_name_servers])), []))
          sends_name = try(tobool(vars.dhcp_option_hostname) == true, false)
        }
        if can(cidrhost("${ip}/0", 0)) ? try(cidrsubnet("${ip}/${split("/", subnet.cidr)[1]}", 0, 0) == subnet.cidr, false) : can(regex("^[0-9., ]+$", ip))
      ] if try(vars[subnet.macvar] != null, false)
    ])
  }

  lease_problems = {
    for name, leases in local.leases : name => flatten([
      [for lease in leases : "Host ${lease.host}: `${local.dhcp_subnets[name].macvar}` is not a MAC address." if lease.mac == ""],
      [for lease in leases : "Host ${lease.host}: `${local.dhcp_subnets[name].ipvar}` ${lease.ip} is not an IP address." if !can(cidrhost("${lease.ip}/0", 0))],
      [
        for key in ["host", "mac", "ip"] : [
          for value, hosts in { for lease in leases : lease[key] => lease.host... } :
          "In `dhcp_maas_subnets.${name}`, the leases of ${join(" and ", hosts)} share ${value}." if length(hosts) > 1 && value != ""
        ]
      ],
    ])
  }

  global_statements = flatten([for entry in var.dhcp_maas_global : [for key, value in entry : "${key} ${value};\n"]])
}

resource "maas_dhcp_snippet" "global" {
  count = length(local.global_statements) > 0 ? 1 : 0

  name            = "global_dhcp"
  value           = join("", local.global_statements)
  keep_on_destroy = var.keep_on_destroy
}

resource "maas_dhcp_snippet" "classes" {
  for_each = { for name, subnet in local.dhcp_subnets : name => subnet.classes if length(subnet.classes) > 0 }

  name            = "${each.key}_classes"
  subnet          = local.dhcp_subnet_ids[each.key]
  value           = join("", [for class, rule in each.value : "class \"${class}\" {\n  ${rule};\n}\n"])
  keep_on_destroy = var.keep_on_destroy

  # Before 3.6, MAAS takes a relayed subnet's snippet only once the relay is set.
  depends_on = [maas_vlan_dhcp.this]
}

resource "maas_dhcp_snippet" "pools" {
  for_each = { for name, subnet in local.dhcp_subnets : name => subnet.pools if length(subnet.pools) > 0 }

  name            = "${each.key}_pools"
  subnet          = local.dhcp_subnet_ids[each.key]
  keep_on_destroy = var.keep_on_destroy

  value = join("", [
    for class, pool in each.value : format("pool {\n%s}\n", join("", formatlist("  %s;\n", compact(concat(
      [class == "unknown_clients" ? "allow unknown-clients" : "allow members of \"${class}\""],
      [for range in flatten([pool.range]) : "range ${range}"],
      [try("next-server ${pool.next_server}", ""), try("filename \"${replace(pool.filename, "/[\\\\\"]/", "\\$0")}\"", "")],
    )))))
  ])

  # dhcpd must know a class before a pool names it.
  depends_on = [maas_dhcp_snippet.classes, maas_vlan_dhcp.this]
}

resource "maas_dhcp_snippet" "hosts" {
  for_each = { for name, leases in local.leases : name => leases if length(leases) > 0 }

  name            = "${each.key}_hosts"
  subnet          = local.dhcp_subnet_ids[each.key]
  keep_on_destroy = var.keep_on_destroy

  value = join("", [
    for lease in each.value : format("host %s-%s {\n%s}\n", lease.host, each.key, join("", formatlist("  %s;\n", compact([
      "hardware ethernet ${lease.mac}",
      "fixed-address ${lease.ip}",
      lease.resolvers == "" ? "" : "option domain-name-servers ${lease.resolvers}",
      lease.sends_name ? "option host-name \"${lease.host}\"" : "",
    ]))))
  ])

  lifecycle {
    precondition {
      condition     = length(local.lease_problems[each.key]) == 0
      error_message = join("\n", local.lease_problems[each.key])
    }

    precondition {
      condition     = alltrue([for lease in each.value : can(regex("^[a-z0-9-]+ [\\w.:, -]*$", "${lease.host} ${lease.resolvers}"))])
      error_message = "In `dhcp_maas_subnets.${each.key}`, each host's short name and `domain_name_servers` must be plain names or addresses."
    }
  }

  depends_on = [maas_vlan_dhcp.this]
}

check "dhcp_subnets" {
  assert {
    condition     = alltrue([for subnet in values(local.dhcp_subnets) : contains(keys(local.subnets), subnet.cidr) || subnet.range.start_ip == null])
    error_message = "These subnets of `dhcp_maas_subnets` get their snippets, but no range and no DHCP, since `maas_networking` does not list them: ${join(", ", setsubtract(values(local.dhcp_subnets)[*].cidr, keys(local.subnets)))}."
  }
}
