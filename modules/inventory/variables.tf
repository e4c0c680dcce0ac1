variable "nodes" {
  description = "Metal and virtual nodes by name. `role` is `control-plane`, `worker`, or `other` for a host outside the cluster. Only a `managed` node is reached over SSH."
  type = map(object({
    role               = string
    ip                 = string
    managed            = optional(bool, true)
    ssh_user           = optional(string)
    labels             = optional(map(string), {})
    ignore_unavailable = optional(bool, false)
  }))
  nullable = false

  validation {
    condition     = alltrue([for node in values(var.nodes) : contains(["control-plane", "worker", "other"], node.role)])
    error_message = "A node's `role` is control-plane, worker or other."
  }

  # Ansible would read brackets in a name as a range, and braces in a value as a template.
  validation {
    condition = alltrue([
      for name, node in var.nodes :
      can(regex("^[\\w.-]+$", name)) && can(regex("^[\\w.:-]+$", node.ip)) && can(regex("^[\\w.@-]+$", coalesce(node.ssh_user, "default")))
    ])
    error_message = "A node's name and `ssh_user` are plain names, and its `ip` is an address or a hostname."
  }

  validation {
    condition = alltrue(flatten([
      for node in values(var.nodes) : [
        for key, value in node.labels :
        can(regex("^([a-z0-9.-]+/)?[[:alnum:]]([\\w.-]{0,61}[[:alnum:]])?$", key)) && can(regex("^([[:alnum:]]([\\w.-]{0,61}[[:alnum:]])?)?$", value))
      ]
    ]))
    error_message = "`labels` are Kubernetes labels: names and values of at most 63 letters, digits, dots, hyphens and underscores."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode([for node in values(var.nodes) : node.ip if !can(regex("^[^:]*[[:alpha:]][^:]*$", node.ip))])))
    error_message = "`nodes` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "default_ssh_user" {
  description = "SSH user of each node that names none."
  type        = string
  default     = "ubuntu"
  nullable    = false

  validation {
    condition     = can(regex("^[\\w.@-]+$", var.default_ssh_user))
    error_message = "`default_ssh_user` is a user name."
  }
}

variable "default_ssh_port" {
  description = "SSH port of every node."
  type        = number
  default     = 22
  nullable    = false

  validation {
    condition     = var.default_ssh_port >= 1 && var.default_ssh_port <= 65535 && var.default_ssh_port % 1 == 0
    error_message = "`default_ssh_port` is a whole number from 1 to 65535."
  }
}

variable "default_ssh_config_file" {
  description = "Path of an SSH configuration file."
  type        = string
  default     = ""
  nullable    = false
}

variable "default_ssh_identity_file" {
  description = "Path of the private key. The file is never read."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = !strcontains(var.default_ssh_identity_file, "PRIVATE KEY")
    error_message = "Give the key's path, not the key: the inventory holds no secrets."
  }
}
