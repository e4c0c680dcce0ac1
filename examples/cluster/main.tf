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
    }
  ]...)

  vms = try(tomap(var.vm_compute_addresses), { for index, address in var.vm_compute_addresses : "vm-compute-${index}" => address })

  reserved_vms = {
    for name, address in local.vms : name => address
    if try(cidrhost("${address}/${split("/", var.machine_cidr)[1]}", 0) == cidrhost(var.machine_cidr, 0), false)
  }

  addresses = merge(
    local.vms,
    { for name in keys(local.metal) : name => module.ipam.ip_addresses_by_hostname["${name}.${var.cluster_domain}"] },
  )

  role_of    = merge({ for name in keys(local.vms) : name => "compute" }, { for name, node in local.metal : name => node.role })
  by_role    = { for role in keys(local.roles) : role => [for name, address in local.addresses : address if local.role_of[name] == role] }
  lb_address = local.by_role.lb[0]
}

module "ipam" {
  source = "../../modules/ipam"

  machine_cidr        = var.machine_cidr
  hostnames           = formatlist("%s.${var.cluster_domain}", concat(keys(local.metal), keys(local.reserved_vms)))
  static_ip_addresses = concat([for name in keys(local.metal) : lookup(var.static_ip_addresses, name, "")], values(local.reserved_vms))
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
  ssh_public_key_path       = var.ssh_public_key_path
}

module "node" {
  source   = "../../modules/node"
  for_each = local.metal

  name         = each.key
  domain       = module.dns_cluster_domain.zone_id
  machine_cidr = var.machine_cidr
  ip_address   = local.addresses[each.key]
  zone         = each.value.zone
  num_cpus     = try(var.minimum_sizes[each.value.role].num_cpus, null)
  memory       = try(var.minimum_sizes[each.value.role].memory, null)
  image        = each.value.role == "lb" ? null : var.image
  user_data    = each.value.role == "lb" ? module.lb.user_data : lookup(var.user_data, each.value.role, null)

  # A node looks up api-int as soon as it boots.
  depends_on = [module.a_records]
}

module "inventory" {
  source = "../../modules/inventory"

  nodes = {
    for name, role in local.role_of : name => {
      role   = lookup({ control-plane = "control-plane", compute = "worker" }, role, "other")
      ip     = local.addresses[name]
      labels = contains(["control-plane", "compute"], role) ? { for zone in try([local.metal[name].zone], []) : "topology.kubernetes.io/zone" => replace(zone, " ", "-") } : {}
    }
  }
}
