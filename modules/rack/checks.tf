# What is wrong with each row. The precondition of its machine reports it, which fails the plan.

locals {
  address_columns = {
    for hostname, profile in local.profiles : hostname => try(flatten([
      for interfaces in profile.network : [
        for interface in interfaces : try([for column in interface.addresses : tostring(column)], [])
      ] if interfaces != null
    ]), [])
  }

  needed_columns = {
    for hostname, columns in local.address_columns : hostname => distinct(concat(values(var.columns), columns))
  }

  # Without their prefix lengths, and with IPv6 in its one canonical spelling.
  addresses = {
    for hostname, row in local.rows : hostname => [
      for cell in compact([for column in concat([var.columns.bmc_address], local.address_columns[hostname]) : try(row[column], "")]) :
      try(cidrhost("${split("/", cell)[0]}/${strcontains(cell, ":") ? 128 : 32}", 0), cell)
    ]
  }

  uses    = flatten([for hostname, addresses in local.addresses : [for address in addresses : { hostname = hostname, address = address }]])
  holders = { for use in local.uses : use.address => use.hostname... }

  problems = {
    for hostname, row in local.rows : hostname => concat(
      length(local.rows_by_hostname[hostname]) == 1 ? [] : ["it has ${length(local.rows_by_hostname[hostname])} rows"],
      [
        for name in compact([local.profile_names[hostname]]) :
        "there is no profile \"${name}\". The profiles are ${join(", ", keys(var.profiles))}" if !contains(keys(var.profiles), name)
      ],
      [
        for column in local.needed_columns[hostname] :
        "the sheet has no column `${column}`. It has ${join(", ", keys(row))}" if !can(row[column])
      ],
      [
        for column in local.needed_columns[hostname] :
        "its `${column}` cell is empty" if try(length(compact([row[column]])) == 0, false)
      ],
      [
        for address in distinct(local.addresses[hostname]) :
        "${address} is used more than once, by ${join(" and ", local.holders[address])}" if length(local.holders[address]) > 1
      ],
    )
  }
}
