# MAAS_API_URL and MAAS_API_KEY say which MAAS this is.
provider "maas" {}

module "inventory" {
  source = "../../modules/yaml-file"

  path = coalesce(var.inventory_file, "${path.module}/site.yaml")
}

locals {
  inventory      = module.inventory.value
  cluster_domain = "${var.cluster_name}.${var.base_domain}"
}

module "site" {
  source = "../../modules/site"

  maas_networking = local.inventory.maas_networking
}

# The hosts stay New, so MAAS allocates none of them. It records their BMCs, and never switches one.
module "hosts" {
  source = "../../modules/hosts"

  hosts             = local.inventory.hosts
  vlans             = module.site.vlans
  maas_interfaces   = local.inventory.maas_interfaces
  maas_deployed     = false
  maas_delete_hosts = true

  bmc_credentials = { default = { username = var.bmc_username, version = var.bmc_password_version } }
  bmc_passwords   = { default = var.bmc_password }
}

module "vips" {
  source = "../../modules/ipam"

  hostnames    = ["api.${local.cluster_domain}", "*.apps.${local.cluster_domain}"]
  machine_cidr = var.machine_cidr

  # The subnet must exist, and the hosts must have taken their own addresses.
  depends_on = [module.site, module.hosts]
}

module "domain" {
  source = "../../modules/cluster-domain"

  cluster_domain = local.cluster_domain
}

module "records" {
  source = "../../modules/host-a-record"

  zone_id = module.domain.zone_id
  records = module.vips.ip_addresses_by_hostname
}

module "install_config" {
  source = "../../modules/install-config"

  cluster_name         = var.cluster_name
  base_domain          = var.base_domain
  machine_cidrs        = [var.machine_cidr]
  api_vips             = [module.vips.ip_addresses[0]]
  ingress_vips         = [module.vips.ip_addresses[1]]
  provisioning_network = { cidr = var.provisioning_cidr }
  ssh_key              = var.ssh_key
  bmc_credentials      = { default = { username = var.bmc_username } }

  hosts = {
    for name, host in local.inventory.hosts : name => {
      machine     = module.hosts.system_ids[lower(split(".", name)[0])]
      role        = host.role
      bmc_scheme  = lookup(host, "bmc_scheme", null)
      boot_mode   = lookup(host, "boot_mode", null)
      root_device = lookup(host, "root_device", null)

      network_config = lookup(host, "network_config", null) == null ? null : yamlencode(host.network_config)
    }
  }
}
