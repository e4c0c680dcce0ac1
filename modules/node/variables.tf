variable "name" {
  description = "Hostname that the machine has while it is deployed. MAAS wants it unique across all domains."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", var.name))
    error_message = "`name` is one DNS label in lower case. The rest of an FQDN goes in `domain`."
  }
}

variable "domain" {
  description = "Its DNS domain. Without it, the machine stays in the one that it has."
  type        = string
  default     = null
}

variable "machine_cidr" {
  description = "Subnet to connect it to. Without it, the machine keeps the links that it has."
  type        = string
  default     = null

  validation {
    condition     = var.machine_cidr == null || can(cidrhost(var.machine_cidr, 0))
    error_message = "`machine_cidr` is a network such as 192.0.2.0/24 or 2001:db8::/64."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.machine_cidr))
    error_message = "`machine_cidr` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "ip_address" {
  description = "Its static address in `machine_cidr`. Without it, MAAS picks one."
  type        = string
  default     = null

  validation {
    condition     = var.ip_address == null || try(cidrhost("${var.ip_address}/${split("/", var.machine_cidr)[1]}", 0) == cidrhost(var.machine_cidr, 0), false)
    error_message = "`ip_address` needs a `machine_cidr` that contains it."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.ip_address))
    error_message = "`ip_address` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "interface" {
  description = "Name of the interface that gets the address. Without it, the boot NIC, or its bond or bridge."
  type        = string
  default     = null
}

variable "network" {
  description = "Its whole network, as the `network` of `maas_instance`, in place of `machine_cidr`, `ip_address` and `interface`."
  type        = any
  default     = null

  validation {
    condition     = var.network == null || (var.machine_cidr == null && var.interface == null)
    error_message = "With `network`, the addresses go in it. Leave out `machine_cidr`, `ip_address` and `interface`."
  }
}

variable "num_cpus" {
  description = "Fewest CPU cores that will do."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.num_cpus >= 0 && var.num_cpus % 1 == 0
    error_message = "`num_cpus` is a whole number."
  }
}

variable "memory" {
  description = "Least memory that will do, in MiB."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.memory >= 0 && var.memory % 1 == 0
    error_message = "`memory` is a whole number of MiB."
  }
}

variable "zone" {
  description = "Zone to take the machine from."
  type        = string
  default     = null
}

variable "resource_pool" {
  description = "Resource pool to take the machine from."
  type        = string
  default     = null
}

variable "tags" {
  description = "Tags that the machine must already have."
  type        = set(string)
  default     = null
}

variable "not_tags" {
  description = "Tags that the machine must not have."
  type        = set(string)
  default     = null
}

variable "system_id" {
  description = "This very machine, such as the `id` of a `maas_vm_host_machine`. Without it, any that fits."
  type        = string
  default     = null
}

variable "image" {
  description = "Image to deploy, such as `noble` or `custom/rocky9`. Without it, MAAS's default. Changing it reinstalls."
  type        = string
  default     = null
}

variable "user_data" {
  description = "What cloud-init gets at first boot. It is not kept in the state, and changing it reinstalls nothing."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true
}

variable "reinstall" {
  description = "The arguments of `maas_instance`'s `reinstall` block. Without it, a reinstall is a replacement."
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
