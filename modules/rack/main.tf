# If one instance of a resource fails, Terraform skips what depends on that resource for every host.
# So this only makes a record, and asks nothing of the hardware or its BMC.
resource "maas_machine" "host" {
  for_each = local.rows

  hostname        = each.key
  domain          = var.domain
  zone            = var.zone
  pool            = var.resource_pool
  architecture    = var.architecture
  pxe_mac_address = each.value[var.columns.pxe_mac]
  commission      = false

  replaced_mac_addresses = { for old in compact([lookup(each.value, "old_pxe_mac", "")]) : old => each.value[var.columns.pxe_mac] }

  power_type        = var.power_type
  power_password_wo = var.bmc_password
  power_parameters = jsonencode(merge(var.power_parameters, {
    power_address = each.value[var.columns.bmc_address]
    power_user    = var.bmc_username
  }))

  lifecycle {
    precondition {
      condition     = length(local.problems[each.key]) == 0
      error_message = join("\n", formatlist("Host %s: %s.", each.key, local.problems[each.key]))
    }
  }
}

resource "maas_instance" "host" {
  for_each = local.rows

  commission = true
  on_failure = var.on_failure
  network    = local.networks[each.key]
  storage    = local.profiles[each.key].storage

  allocate_params {
    system_id = maas_machine.host[each.key].id
  }

  deploy_params {
    distro_series = local.profiles[each.key].image
    user_data_wo  = lookup(var.user_data, local.profile_names[each.key], null)
  }

  dynamic "reinstall" {
    for_each = var.reinstall[*]

    content {
      group           = reinstall.value.group
      max_unavailable = reinstall.value.max_unavailable
      pause           = reinstall.value.pause
      trigger         = reinstall.value.trigger
      ready_port      = reinstall.value.ready_port
      ready_host      = reinstall.value.ready_host
    }
  }

  timeouts {
    create = var.timeout
    update = var.timeout
  }
}
