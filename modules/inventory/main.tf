locals {
  managed = { for name, node in var.nodes : name => node if node.managed }
  by_role = { for name, node in var.nodes : node.role => name... }

  own_users = {
    for name, node in local.managed : name => node.ssh_user if coalesce(node.ssh_user, var.default_ssh_user) != var.default_ssh_user
  }

  labels = { for name, node in var.nodes : name => node.labels if length(node.labels) != 0 }

  inventory = {
    control_planes    = lookup(local.by_role, "control-plane", [])
    workers           = lookup(local.by_role, "worker", [])
    ssh_user          = var.default_ssh_user
    ssh_port          = var.default_ssh_port
    ssh_config_file   = var.default_ssh_config_file
    ssh_identity_file = var.default_ssh_identity_file
    ssh_managed_nodes = keys(local.managed)
    ssh_node_hosts    = zipmap(keys(local.managed), values(local.managed)[*].ip)
    ssh_node_users    = local.own_users

    startup = {
      required_node_labels      = local.labels
      required_node_labels_mode = "validate"
      ignore_unavailable_nodes  = [for name in keys(var.nodes) : name if var.nodes[name].ignore_unavailable]
    }
  }

  ansible_groups = { control_planes = "control-plane", workers = "worker", others = "other" }

  ansible_inventory = {
    all = {
      vars = merge(
        { ansible_user = var.default_ssh_user, ansible_port = var.default_ssh_port },
        var.default_ssh_identity_file == "" ? {} : { ansible_ssh_private_key_file = var.default_ssh_identity_file },
        # Ansible splits this as a shell would.
        var.default_ssh_config_file == "" ? {} : { ansible_ssh_common_args = "-F '${replace(var.default_ssh_config_file, "'", "'\\''")}'" },
      )

      children = {
        for group, role in local.ansible_groups : group => {
          hosts = {
            for name, node in local.managed :
            name => merge({ ansible_host = node.ip }, can(local.own_users[name]) ? { ansible_user = node.ssh_user } : {})
            if node.role == role
          }
        }
      }
    }
  }
}
