variable "tenant_cluster_name" {
  description = "Name of the cluster that the nodes join. It starts their names."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9][a-z0-9-]*$", var.tenant_cluster_name))
    error_message = "`tenant_cluster_name` has only lower-case letters, digits and hyphens."
  }
}

variable "pool_name" {
  description = "Name of the pool. The nodes are `<tenant_cluster_name>-<pool_name>-node-00` and so on."
  type        = string
  default     = "default"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9-]+$", var.pool_name)) && length("${var.tenant_cluster_name}-${var.pool_name}-node-000") <= 63
    error_message = "`pool_name` has only lower-case letters, digits and hyphens, and with `tenant_cluster_name` at most 53 characters."
  }
}

variable "pool_size" {
  description = "Number of nodes. Shrinking releases the highest-numbered ones."
  type        = number
  default     = 3
  nullable    = false

  validation {
    condition     = var.pool_size >= 0 && var.pool_size <= 1000 && var.pool_size % 1 == 0
    error_message = "`pool_size` is a whole number from 0 to 1000."
  }
}

variable "node_cores" {
  description = "Fewest CPU cores that will do."
  type        = number
  default     = 0
  nullable    = false
}

variable "node_memory" {
  description = "Least memory that will do, in MiB."
  type        = number
  default     = 0
  nullable    = false
}

variable "node_disk_size" {
  description = "Smallest root disk that will do, in GB."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.node_disk_size >= 0
    error_message = "`node_disk_size` cannot be negative."
  }
}

variable "node_image" {
  description = "Image of the nodes, such as `noble`. It reaches running ones only with `reinstall`. Without it, MAAS's default."
  type        = string
  default     = null
}

variable "node_tags" {
  description = "Tags that a machine must already have."
  type        = set(string)
  default     = null
}

variable "resource_pool" {
  description = "Resource pool to take the machines from."
  type        = string
  default     = null
}

variable "zones" {
  description = "Zones over which new nodes are spread, in turn by number. Without any, a node may be anywhere."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "domain" {
  description = "DNS domain of the nodes. Without it, each machine stays in the one that it has."
  type        = string
  default     = null
}

variable "network_cidr" {
  description = "Subnet of the nodes. MAAS must have it."
  type        = string
  nullable    = false

  validation {
    condition     = can(cidrhost(var.network_cidr, 0))
    error_message = "`network_cidr` is a network such as 192.0.2.0/24 or 2001:db8::/64."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.network_cidr))
    error_message = "`network_cidr` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "network_offset" {
  description = "Host number of node 0 in that subnet. The others follow it."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = var.network_offset >= 1 && can(cidrhost(var.network_cidr, var.network_offset + var.pool_size))
    error_message = "${var.pool_size} nodes from `network_offset` on do not fit between the first and the last address of ${var.network_cidr}."
  }
}

variable "network" {
  description = "Each node's whole network, as the `network` of `maas_instance`. The node's address is added to the entry that `network_interface` names."
  type        = any
  default     = null

  validation {
    condition     = var.network == null || anytrue(try([for interfaces in var.network : can(interfaces[var.network_interface])], []))
    error_message = "With `network`, `network_interface` is the key of the ethernet, bond, VLAN or bridge in it that gets the node's address."
  }
}

variable "network_interface" {
  description = "Name of the interface that gets the address. Without it, the boot NIC, or its bond or bridge."
  type        = string
  default     = null
}

variable "network_gateway" {
  description = "The gateway that you expect. Nodes get the subnet's, so another one there is an error."
  type        = string
  default     = null

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.network_gateway))
    error_message = "`network_gateway` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "dns_resolvers" {
  description = "The resolvers that you expect. Nodes get the subnet's, so one that it lacks is an error."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.dns_resolvers)))
    error_message = "`dns_resolvers` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "reserve_addresses" {
  description = "Reserve each node's address, so that MAAS gives it to nobody else while the node is replaced. Turn it off if a reserved range covers them already."
  type        = bool
  default     = true
  nullable    = false
}

variable "ssh_user" {
  description = "User to create on each node, with sudo."
  type        = string
  default     = "ubuntu"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z_][a-z0-9_-]{0,31}$", var.ssh_user))
    error_message = "`ssh_user` is a Unix user name."
  }
}

variable "ssh_public_key_path" {
  description = "File of that user's public keys, in OpenSSH's or PuTTYgen's format."
  type        = string
  default     = null
}

variable "packages" {
  description = "Packages to install at first boot, before `runcmd`. The default has the programs that kubeadm and Kamaji's `yaki` script look for."
  type        = list(string)
  default     = ["conntrack", "ebtables", "ethtool", "iptables", "socat", "wget"]
  nullable    = false

  validation {
    condition     = alltrue([for name in var.packages : can(regex("^[^\\s-]\\S*$", name))])
    error_message = "Each entry of `packages` is the name of one package."
  }
}

variable "disable_swap" {
  description = "Turn swap off before `runcmd`, and for later boots. By default the kubelet does not start with swap."
  type        = bool
  default     = true
  nullable    = false
}

variable "runcmd" {
  description = "Shell command to run at first boot, such as the one that joins the cluster. It is not kept in the state."
  type        = string
  default     = ""
  nullable    = false
  sensitive   = true
  ephemeral   = true
}

variable "reinstall" {
  description = "The arguments of `maas_instance`'s `reinstall` block. The group is `<tenant_cluster_name>-<pool_name>` by default. With it, a new `node_image` rolls through the running nodes."
  type = object({
    group           = optional(string)
    max_unavailable = optional(number)
    pause           = optional(string)
    trigger         = optional(string)
    ready_port      = optional(number)
    ready_host      = optional(string)
  })
  default = null
}

variable "on_failure" {
  description = "What becomes of a machine whose first deployment fails: `release`, `keep` or `mark_broken`. Without it, `release`."
  type        = string
  default     = null
}
