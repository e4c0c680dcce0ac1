locals {
  # Keyed by short name, so that rewriting one as an FQDN changes nothing.
  names = { for name in keys(var.hosts) : lower(split(".", name)[0]) => name... }

  # Who claims each MAC and BMC. With `adopt_existing`, a second claim would take over the first host.
  claims = flatten([
    for name, vars in var.hosts : [
      for key in try(keys(vars), []) : {
        host  = lower(split(".", name)[0])
        key   = key
        value = try(lower(key == "ipmi" ? trimspace(vars[key]) : replace(vars[key], "/[^[:alnum:]]/", "")), "")
      } if key == "ipmi" || endswith(key, "_mac")
    ]
  ])
  claimants = { for claim in local.claims : claim.value => claim.host... if claim.value != "" }
  conflicts = {
    for claim in local.claims :
    claim.host => "`${claim.key}` is shared by ${join(" and ", distinct(local.claimants[claim.value]))}"...
    if try(length(distinct(local.claimants[claim.value])) > 1, false)
  }

  protected = { for name in var.maas_dont_delete : lower(split(".", name)[0]) => true... }

  hosts = {
    for short, names in local.names : short => {
      name        = names[0]
      vars        = var.hosts[names[0]]
      credentials = try([for key in [short, replace(short, "/\\d+$/", ""), "default"] : key if can(var.bmc_credentials[key])][0], null)
      problems = concat(
        length(names) == 1 ? [] : ["the short name ${short} is shared by ${join(" and ", names)}"],
        try(local.conflicts[short], []),
      )
    }
  }
}

# A module for each host, not one set of resources for all: the work of evaluating references then
# grows with the number of hosts instead of its square.
module "host" {
  source   = "./host"
  for_each = local.hosts

  name     = each.value.name
  vars     = each.value.vars
  problems = each.value.problems
  vlans    = var.vlans

  # A list that is present but null is empty. Any other null means the default.
  maas_interfaces            = try(each.value.vars.maas_interfaces, var.maas_interfaces)
  maas_bonds                 = try(each.value.vars.maas_bonds, var.maas_bonds)
  maas_arch                  = try(coalesce(each.value.vars.maas_arch), var.maas_arch)
  maas_boot_mac_var          = try(coalesce(each.value.vars.maas_boot_mac_var), var.maas_boot_mac_var)
  maas_deployed              = try(coalesce(each.value.vars.maas_deployed), var.maas_deployed)
  maas_allow_create_physical = try(coalesce(each.value.vars.maas_allow_create_physical), var.maas_allow_create_physical)
  maas_iface_mode_default    = try(coalesce(each.value.vars.maas_iface_mode_default), var.maas_iface_mode_default)
  maas_power_boot_type       = try(coalesce(each.value.vars.maas_power_boot_type), var.maas_power_boot_type)
  maas_dns_domains           = var.maas_dns_domains
  maas_dont_delete           = can(local.protected[each.key]) ? true : try(each.value.vars.maas_dont_delete, null)
  maas_delete_hosts          = var.maas_delete_hosts
  default_domain             = var.maas_domain

  bmc_user     = try(merge(var.bmc_credentials[each.value.credentials], { key = each.value.credentials }), null)
  bmc_password = try(var.bmc_passwords[each.value.credentials], null)
  bmc_secrets  = try(var.bmc_secret_parameters[each.value.credentials], {})
}

# The role's dry run. It is read last, so that it lacks the hosts that this apply deletes.
data "maas_machines" "all" {
  count = var.maas_delete_hosts ? 1 : 0

  depends_on = [module.host]
}
