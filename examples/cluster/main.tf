# MAAS_API_URL and MAAS_API_KEY say which MAAS this is.
provider "maas" {}

locals {
  # The single nodes start in different zones, so that the first zone does not need a machine for each role.
  roles = {
    control-plane = { count = var.control_plane_count, first_zone = 0 }
    compute       = { count = var.compute_count, first_zone = 0 }
    lb            = { count = 1, first_zone = 2 }
    bootstrap     = { count = var.bootstrap_complete ? 0 : 1, first_zone = 0 }
  }

  metal = merge([
    for role, group in local.roles : {
      for index in range(group.count) : "${var.hostname_prefix}${role}-${index}" => {
        role = role
        zone = element(var.failure_domains, group.first_zone + index)
      }
    } if role != "lb" || !var.lb_on_maas_vm
  ]...)

  # The load balancer takes the last VM host, and the workers begin with the first.
  maas_vms = merge(
    { for index in range(var.lb_on_maas_vm ? 1 : 0) : "${var.hostname_prefix}lb-${index}" => { role = "lb", turn = length(var.vm_hosts) - 1 } },
    { for index in range(var.maas_vm_compute_count) : "${var.hostname_prefix}compute-vm-${index}" => { role = "compute", turn = index } },
  )

  # What MAAS deploys.
  role_in_maas = merge({ for name, node in local.metal : name => node.role }, { for name, vm in local.maas_vms : name => vm.role })

  zone_of = merge({ for name, node in local.metal : name => node.zone }, { for name, vm in maas_vm_host_machine.this : name => vm.zone })

  vms = try(tomap(var.vm_compute_addresses), { for index, address in var.vm_compute_addresses : "vm-compute-${index}" => address })

  reserved_vms = {
    for name, address in local.vms : name => address
    if try(cidrhost("${address}/${split("/", var.machine_cidr)[1]}", 0) == cidrhost(var.machine_cidr, 0), false)
  }

  addresses = merge(
    local.vms,
    { for name in keys(local.role_in_maas) : name => module.ipam.ip_addresses_by_hostname["${name}.${var.cluster_domain}"] },
  )

  role_of    = merge({ for name in keys(local.vms) : name => "compute" }, local.role_in_maas)
  by_role    = { for role in keys(local.roles) : role => [for name, address in local.addresses : address if local.role_of[name] == role] }
  lb_address = local.by_role.lb[0]
}

module "ipam" {
  source = "../../modules/ipam"

  machine_cidr        = var.machine_cidr
  hostnames           = formatlist("%s.${var.cluster_domain}", concat(keys(local.role_in_maas), keys(local.reserved_vms)))
  static_ip_addresses = concat([for name in keys(local.role_in_maas) : lookup(var.static_ip_addresses, name, "")], values(local.reserved_vms))
}

module "dns_cluster_domain" {
  source = "../../modules/cluster-domain"

  cluster_domain = var.cluster_domain
}

module "a_records" {
  source = "../../modules/host-a-record"

  zone_id = module.dns_cluster_domain.zone_id
  records = merge(
    { for name, address in local.addresses : "${name}.${var.cluster_domain}" => address },
    { for name in ["api", "api-int", "*.apps"] : "${name}.${var.cluster_domain}" => local.lb_address },
  )
}

module "lb" {
  source = "../../modules/lb"

  lb_ip_address             = local.lb_address
  api_backend_addresses     = concat(local.by_role.bootstrap, local.by_role["control-plane"])
  ingress_backend_addresses = coalescelist(local.by_role.compute, local.by_role["control-plane"])
  cluster_domain            = var.cluster_domain
  ssh_public_key_path       = var.ssh_public_key_path
}

# The running load balancer takes its backends from these.
module "lb_records" {
  source = "../../modules/lb/records"

  zone_id = module.dns_cluster_domain.zone_id
  records = module.lb.backend_records
}

data "maas_vm_host" "this" {
  count = length(var.vm_hosts)

  name = var.vm_hosts[count.index]
}

resource "maas_vm_host_machine" "this" {
  for_each = local.maas_vms

  vm_host  = element(data.maas_vm_host.this, each.value.turn).id
  zone     = element(data.maas_vm_host.this, each.value.turn).zone
  hostname = "${each.key}-idle"
  cores    = var.maas_vm_sizes[each.value.role].num_cpus
  memory   = var.maas_vm_sizes[each.value.role].memory

  storage_disks {
    size_gigabytes = var.maas_vm_sizes[each.value.role].disk_size
  }

  lifecycle {
    # The node gives the VM its own name, and a longer list of hosts moves no VM.
    ignore_changes = [hostname, vm_host, zone]
  }
}

module "node" {
  source   = "../../modules/node"
  for_each = local.role_in_maas

  name         = each.key
  domain       = module.dns_cluster_domain.zone_id
  machine_cidr = var.machine_cidr
  ip_address   = local.addresses[each.key]
  image        = each.value == "lb" ? null : var.image
  user_data    = each.value == "lb" ? module.lb.user_data : lookup(var.user_data, each.value, null)

  system_id = contains(keys(local.maas_vms), each.key) ? maas_vm_host_machine.this[each.key].id : null
  zone      = try(local.metal[each.key].zone, null)
  num_cpus  = try(var.minimum_sizes[local.metal[each.key].role].num_cpus, null)
  memory    = try(var.minimum_sizes[local.metal[each.key].role].memory, null)

  # MAAS gives every VM this tag. A metal node must not take one that was composed for another node.
  not_tags = contains(keys(local.metal), each.key) && length(var.vm_hosts) > 0 ? ["pod-console-logging"] : null

  # A node looks up api-int as soon as it boots.
  depends_on = [module.a_records]
}

module "inventory" {
  source = "../../modules/inventory"

  nodes = {
    for name, role in local.role_of : name => {
      role   = lookup({ control-plane = "control-plane", compute = "worker" }, role, "other")
      ip     = local.addresses[name]
      labels = contains(["control-plane", "compute"], role) ? { for zone in try([local.zone_of[name]], []) : "topology.kubernetes.io/zone" => replace(zone, " ", "-") } : {}
    }
  }
}
