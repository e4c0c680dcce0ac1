variable "addresses" {}

locals {
  domain = "${local.prefix}.test"
}

# MAAS serves a reverse zone only for a subnet that it knows.
resource "maas_subnet" "it" {
  cidr = local.cidr[0]
}

module "domain" {
  source = "../../modules/cluster-domain"

  cluster_domain = local.domain
}

module "records" {
  source = "../../modules/host-a-record"

  zone_id = module.domain.zone_id
  records = { for name, address in var.addresses : "${name}.${local.domain}" => address }

  depends_on = [maas_subnet.it]
}
