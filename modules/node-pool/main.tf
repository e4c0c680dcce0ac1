module "ssh_keys" {
  source = "./ssh-keys"

  path = var.ssh_public_key_path
}

locals {
  name = "${var.tenant_cluster_name}-${var.pool_name}"

  nodes = {
    for number in range(var.pool_size) : tostring(number) => {
      name    = format("%s-node-%02d", local.name, number)
      address = cidrhost(var.network_cidr, var.network_offset + number)
      zone    = length(var.zones) == 0 ? null : element(var.zones, number)
    }
  }

  # What has another shape goes on as it is, and the provider says what is wrong with it.
  networks = {
    for key, node in local.nodes : key => try({
      for kind, interfaces in var.network : kind => try(merge(interfaces, {
        for name, interface in interfaces :
        name => merge(interface, { addresses = flatten([node.address, try(coalesce(interface.addresses), [])]) })
        if name == var.network_interface
      }), interfaces)
    }, var.network)
  }

  ssh_user = merge(
    { name = var.ssh_user, shell = "/bin/bash", sudo = "ALL=(ALL) NOPASSWD:ALL" },
    length(module.ssh_keys.keys) == 0 ? {} : { ssh_authorized_keys = module.ssh_keys.keys },
  )

  # The pattern takes any blank, because MAAS's installer puts tabs in its swap file's line.
  swap_off = ["swapoff -a", "sed -i -E '/^[[:blank:]]*[^#[:blank:]]+[[:blank:]]+[^[:blank:]]+[[:blank:]]+swap([[:blank:]]|$)/ s/^/#/' /etc/fstab"]
  commands = concat(var.disable_swap ? local.swap_off : [], var.runcmd == "" ? [] : [var.runcmd])

  # The image's default user stays, because MAAS gives it the deploying user's keys.
  cloud_config = merge(
    { users = ["default", local.ssh_user] },
    length(var.packages) == 0 ? {} : { packages = var.packages },
    length(local.commands) == 0 ? {} : { runcmd = local.commands },
  )

  # cidrhost() gives an IPv6 address in its one canonical spelling.
  canonical = {
    for address in distinct(compact(concat([var.network_gateway], var.dns_resolvers))) :
    address => try(cidrhost("${address}/${strcontains(address, ":") ? 128 : 32}", 0), address)
  }
}

data "maas_subnet" "this" {
  cidr = var.network_cidr

  lifecycle {
    postcondition {
      condition     = var.network_gateway == null ? true : self.gateway_ip == local.canonical[var.network_gateway]
      error_message = "Nodes get their gateway from the subnet, and that of ${var.network_cidr} is ${coalesce(self.gateway_ip, "not set")}. Change it there, or change `network_gateway`."
    }

    postcondition {
      condition     = alltrue([for address in compact(var.dns_resolvers) : contains(self.dns_servers, local.canonical[address])])
      error_message = "Nodes get their resolvers from the subnet, and those of ${var.network_cidr} are [${join(", ", self.dns_servers)}]. Change them there, or change `dns_resolvers`."
    }
  }
}

resource "maas_tag" "this" {
  name    = "${local.name}-pool"
  comment = "Nodes of pool ${var.pool_name} in cluster ${var.tenant_cluster_name}"
}

resource "maas_iprange" "this" {
  for_each = { for node in local.nodes : node.address => node.name if var.reserve_addresses }

  subnet   = var.network_cidr
  start_ip = each.key
  end_ip   = each.key
  comment  = each.value

  depends_on = [data.maas_subnet.this]
}

resource "maas_instance" "node" {
  for_each = local.nodes

  hostname    = each.value.name
  domain      = var.domain
  tags_to_add = [maas_tag.this.name]
  network     = local.networks[each.key]
  on_failure  = var.on_failure

  allocate_params {
    min_cpu_count = var.node_cores
    min_memory    = var.node_memory
    storage       = var.node_disk_size == 0 ? null : "root:${var.node_disk_size}"
    zone          = each.value.zone
    pool          = var.resource_pool
    tags          = var.node_tags
  }

  deploy_params {
    # Without `reinstall`, a new image counts only when a node is added or replaced.
    distro_series    = var.reinstall == null ? null : var.node_image
    distro_series_wo = var.reinstall == null ? var.node_image : null
    user_data_wo     = "#cloud-config\n${yamlencode(local.cloud_config)}"
  }

  dynamic "reinstall" {
    for_each = var.reinstall[*]

    content {
      group           = coalesce(reinstall.value.group, local.name)
      max_unavailable = reinstall.value.max_unavailable
      pause           = reinstall.value.pause
      trigger         = reinstall.value.trigger
      ready_port      = reinstall.value.ready_port
      ready_host      = reinstall.value.ready_host
    }
  }

  dynamic "network_interfaces" {
    for_each = var.network == null ? [each.value.address] : []

    content {
      name        = var.network_interface
      subnet_cidr = var.network_cidr
      ip_address  = network_interfaces.value
    }
  }

  depends_on = [data.maas_subnet.this, maas_iprange.this]

  lifecycle {
    # This counts when a node is added or replaced.
    ignore_changes = [allocate_params[0].zone]
  }
}
