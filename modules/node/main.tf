resource "maas_instance" "this" {
  hostname   = var.name
  domain     = var.domain
  network    = var.network
  on_failure = var.on_failure

  allocate_params {
    system_id     = var.system_id
    min_cpu_count = var.num_cpus
    min_memory    = var.memory
    zone          = var.zone
    pool          = var.resource_pool
    tags          = var.tags
    not_tags      = var.not_tags
  }

  deploy_params {
    distro_series = var.image
    user_data_wo  = var.user_data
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

  dynamic "network_interfaces" {
    for_each = var.machine_cidr[*]

    content {
      name        = var.interface
      subnet_cidr = network_interfaces.value
      ip_address  = var.ip_address
    }
  }
}
