variable "hostnames" {
  description = "The hosts that need an address. Each keeps its own for as long as it is listed, wherever in the list."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(distinct(var.hostnames)) == length(var.hostnames) && length(compact(var.hostnames)) == length(var.hostnames)
    error_message = "Each hostname is listed once, and none is empty."
  }
}

variable "machine_cidr" {
  description = "The subnet to take them from. MAAS must have it, and manage it."
  type        = string
  nullable    = false

  validation {
    condition     = can(cidrhost(var.machine_cidr, 0))
    error_message = "`machine_cidr` is a network such as 192.0.2.0/24 or 2001:db8::/64."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", var.machine_cidr))
    error_message = "`machine_cidr` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}

variable "static_ip_addresses" {
  description = "Addresses chosen by you, in the order of `hostnames`. A free one is picked for an entry that is null or empty."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = contains([0, length(var.hostnames)], length(var.static_ip_addresses))
    error_message = "Give one entry for each of the ${length(var.hostnames)} hostnames, or none."
  }

  validation {
    condition = alltrue([
      for address in compact(var.static_ip_addresses) :
      try(cidrhost("${address}/${split("/", var.machine_cidr)[1]}", 0) == cidrhost(var.machine_cidr, 0), false)
    ])
    error_message = "Each static address lies in ${var.machine_cidr}."
  }

  validation {
    condition     = length(distinct(compact(var.static_ip_addresses))) == length(compact(var.static_ip_addresses))
    error_message = "Each static address is listed once."
  }

  validation {
    condition     = !can(regex("\\b0\\d+\\.|\\.0\\d", jsonencode(var.static_ip_addresses)))
    error_message = "`static_ip_addresses` has an address with leading zeros, which some programs read as octal. Remove them."
  }
}
