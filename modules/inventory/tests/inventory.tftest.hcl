run "refuses_an_unknown_role" {
  command = plan

  variables {
    nodes = { a = { role = "master", ip = "192.0.2.1" } }
  }

  expect_failures = [var.nodes]
}

run "sorts_nodes_out" {
  variables {
    default_ssh_config_file = "/home/o'neil/ssh config"
    nodes = {
      lb   = { role = "other", ip = "192.0.2.9" }
      cp-0 = { role = "control-plane", ip = "192.0.2.1", ssh_user = "ubuntu" }
      vm   = { role = "worker", ip = "2001:db8::2", ssh_user = "core", labels = { "example.test/gpu" = "true" } }
      no   = { role = "worker", ip = "192.0.2.3", ssh_user = "pi", managed = false, ignore_unavailable = true }
    }
  }

  assert {
    condition = yamldecode(output.inventory_yaml) == {
      control_planes    = ["cp-0"]
      workers           = ["no", "vm"]
      ssh_user          = "ubuntu"
      ssh_port          = 22
      ssh_config_file   = "/home/o'neil/ssh config"
      ssh_identity_file = ""
      ssh_managed_nodes = ["cp-0", "lb", "vm"]
      ssh_node_hosts    = { cp-0 = "192.0.2.1", lb = "192.0.2.9", vm = "2001:db8::2" }
      ssh_node_users    = { vm = "core" }
      startup = {
        required_node_labels      = { vm = { "example.test/gpu" = "true" } }
        required_node_labels_mode = "validate"
        ignore_unavailable_nodes  = ["no"]
      }
    }
    error_message = "The YAML holds the whole inventory, and words such as `no` and `true` stay strings."
  }

  assert {
    condition = yamldecode(output.ansible_inventory).all == {
      vars = { ansible_user = "ubuntu", ansible_port = 22, ansible_ssh_common_args = "-F '/home/o'\\''neil/ssh config'" }
      children = {
        control_planes = { hosts = { cp-0 = { ansible_host = "192.0.2.1" } } }
        workers        = { hosts = { vm = { ansible_host = "2001:db8::2", ansible_user = "core" } } }
        others         = { hosts = { lb = { ansible_host = "192.0.2.9" } } }
      }
    }
    error_message = "Ansible gets the managed nodes, by role."
  }
}
