# Profiles differ in shape, and a conditional would force two of them into one type. try() and
# lookup() make a whole value unknown if a part is, and an unknown `storage` or `image` reinstalls.
# So what a profile leaves out comes from merge().

locals {
  rows_by_hostname = { for row in var.hosts : row.hostname => row... }
  rows             = { for hostname, rows in local.rows_by_hostname : hostname => rows[0] }

  profile_names = { for hostname, row in local.rows : hostname => lookup(row, var.columns.profile, "") }
  profiles = {
    for hostname, wanted in local.profile_names : hostname => merge(
      { network = null, storage = null, image = null },
      [for name, profile in var.profiles : profile if name == wanted]...
    )
  }

  # The profile's network, with the host's cell in place of each column's name. A network of
  # another shape goes on as it is, and the provider says what is wrong with it.
  networks = {
    for hostname, profile in local.profiles : hostname => try({
      for kind, interfaces in profile.network : kind => try({
        for name, interface in interfaces : name => try(
          merge(interface, { addresses = [for column in interface.addresses : local.rows[hostname][column]] }),
          interface,
        )
      }, interfaces)
    }, profile.network)
  }
}
