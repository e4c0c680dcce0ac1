# MAAS_API_URL and MAAS_API_KEY say which MAAS this is.
provider "maas" {}

locals {
  control_planes = formatlist("control-plane-%d", range(var.control_plane_count))
  metal_workers  = formatlist("compute-%d", range(var.compute_count))
  vm_workers     = formatlist("vm-compute-%d", range(var.vm_compute_count))
  workers        = concat(local.metal_workers, local.vm_workers)
  names          = concat(["lb-0"], local.control_planes, local.workers)
  addresses      = zipmap(local.names, module.ipam.ip_addresses)

  metal = merge(
    { for index, name in local.control_planes : name => { role = "control-plane", zone = element(var.failure_domains, index) } },
    { for index, name in local.metal_workers : name => { role = "compute", zone = element(var.failure_domains, index) } },
  )
}

module "ipam" {
  source = "../../modules/ipam"

  machine_cidr = var.machine_cidr
  hostnames    = formatlist("%s.${var.cluster_domain}", local.names)
}

module "dns_cluster_domain" {
  source = "../../modules/cluster-domain"

  cluster_domain = var.cluster_domain
}

module "a_records" {
  source = "../../modules/host-a-record"

  zone_id = module.dns_cluster_domain.zone_id
  records = merge(
    module.ipam.ip_addresses_by_hostname,
    { for name in ["api", "api-int", "*.apps"] : "${name}.${var.cluster_domain}" => local.addresses["lb-0"] },
  )
}

module "lb" {
  source = "../../modules/lb"

  lb_ip_address             = local.addresses["lb-0"]
  api_backend_addresses     = [for name in local.control_planes : local.addresses[name]]
  ingress_backend_addresses = [for name in coalescelist(local.workers, local.control_planes) : local.addresses[name]]
  cluster_domain            = var.cluster_domain
  ssh_public_key_path       = var.ssh_public_key_path
}

# The running load balancer takes its backends from these.
module "lb_records" {
  source = "../../modules/lb/records"

  zone_id = module.dns_cluster_domain.zone_id
  records = module.lb.backend_records
}

module "node" {
  source   = "../../modules/node"
  for_each = local.metal

  name         = each.key
  domain       = module.dns_cluster_domain.zone_id
  machine_cidr = var.machine_cidr
  ip_address   = local.addresses[each.key]
  zone         = each.value.zone
  user_data    = lookup(var.user_data, each.value.role, null)

  depends_on = [module.a_records]
}

module "inventory" {
  source = "../../modules/inventory"

  nodes = {
    for name in local.names : name => {
      role = contains(local.control_planes, name) ? "control-plane" : contains(local.workers, name) ? "worker" : "other"
      ip   = local.addresses[name]
    }
  }
}
