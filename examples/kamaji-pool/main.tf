# MAAS_API_URL and MAAS_API_KEY say which MAAS this is.
provider "maas" {}

provider "kubernetes" {
  config_path = var.kubeconfig_path
}

module "pool" {
  source = "../../modules/node-pool"

  tenant_cluster_name = var.tenant_cluster_name
  pool_name           = var.pool_name
  pool_size           = var.pool_size
  zones               = var.zones
  network_cidr        = var.network_cidr
  network_offset      = var.network_offset
  ssh_public_key_path = var.ssh_public_key_path
  runcmd              = var.join_command
}

module "inventory" {
  source = "../../modules/inventory"

  nodes = {
    for name, node in module.pool.nodes : name => {
      role = "worker"
      ip   = node.ip_address
      labels = {
        "node-role.kubernetes.io/worker" = ""
        "topology.kubernetes.io/zone"    = replace(node.zone, " ", "-")
        "node-pool"                      = var.pool_name
      }
    }
  }
}

resource "local_file" "inventory" {
  filename        = var.inventory_path
  content         = module.inventory.inventory_yaml
  file_permission = "0640"
}

resource "kubernetes_labels" "node" {
  for_each = {
    for name, labels in module.inventory.required_node_labels : name => labels
    if length(setintersection(var.not_joined, ["*", name])) == 0
  }

  api_version = "v1"
  kind        = "Node"
  labels      = each.value

  metadata {
    name = each.key
  }
}
